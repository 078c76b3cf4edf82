// One node, over its run's page.

import { type ComponentChildren, Fragment } from "preact";
import { useContext } from "preact/hooks";
import type { NodeView, Pairs } from "../model.ts";
import { secondsOn, shownTime } from "../wording.ts";
import { AddressContext, openedAt } from "./address.ts";
import { Badge, Facts, LinkToNode, Modal } from "./basics.tsx";
import type { Shown } from "./shown.ts";

interface NodeDialogProps {
  readonly shown: Shown;
  readonly id: string;
  /** Undefined until it has arrived. */
  readonly node: NodeView | undefined;
  readonly controls?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function NodeDialog({ shown: { byId, rows, now }, id, node, controls, children }: NodeDialogProps) {
  const { go } = useContext(AddressContext);
  const row = byId.get(id);
  const instances = row ? [] : rows.filter(({ of, isFormer }) => of === id && !isFormer);
  const close = () => go(openedAt(undefined));
  // The other statuses have their reason among the facts.
  const isUnderWay = row?.status === "pending" || row?.status === "queued" || row?.status === "running";
  const changing: Pairs = [
    ...(isUnderWay && row.note && !row.question ? ([["Now", row.note]] as const) : []),
    ...(row?.attempts ? ([["Time", shownTime(row.time, now)]] as const) : []),
    ...(row && secondsOn(row.waited, now) > 0 ? ([["Waited", shownTime(row.waited, now)]] as const) : []),
  ];
  return (
    <Modal kind="node-dialog" label={row?.name ?? id} onClose={close}>
      <div class="bar top">
        <h2>
          {row?.name ?? id} {row && <Badge status={row.status} />}
        </h2>
        <button type="button" onClick={close}>
          Close
        </button>
      </div>
      {row ? (
        <article>
          {row.question && <p class="notice waiting text">{row.question.text}</p>}
          {controls}
          <Facts pairs={[...(node?.facts ?? []), ...changing]}>
            {node && node.needs.length > 0 && (
              <>
                <dt>After</dt>
                <dd>
                  {node.needs.map((need, place) => {
                    const before = byId.get(need);
                    return (
                      <Fragment key={need}>
                        {place > 0 && ", "}
                        {before ? <LinkToNode row={before} /> : need}
                      </Fragment>
                    );
                  })}
                </dd>
              </>
            )}
          </Facts>
          {children}
        </article>
      ) : instances.length > 0 ? (
        <article>
          <p>It has been listed, and these are its instances.</p>
          <ul class="attention">
            {instances.map((each) => (
              <li key={each.id}>
                <Badge status={each.status} /> <LinkToNode row={each} /> {each.note}
              </li>
            ))}
          </ul>
        </article>
      ) : (
        <p class="empty">The run has no such node.</p>
      )}
    </Modal>
  );
}
