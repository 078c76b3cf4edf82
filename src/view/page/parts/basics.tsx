// The small parts that every view uses.

import { type ComponentChildren, Fragment } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import type { NodeRow, Pairs, Status } from "../model.ts";
import { SYMBOLS } from "../wording.ts";
import { AddressContext, addressHash, openedAt } from "./address.ts";

export function Badge({ status }: { status: Status }) {
  return (
    <span class={`badge ${status}`}>
      <span aria-hidden="true">{SYMBOLS[status]}</span> {status}
    </span>
  );
}

export function LinkToNode({ row }: { row: Pick<NodeRow, "id" | "name"> }) {
  const { where } = useContext(AddressContext);
  return (
    <a class="link" href={addressHash({ ...where, ...openedAt(row.id) })}>
      {row.name}
    </a>
  );
}

export function ShowMore({ of, onPress }: { of: string; onPress: () => void }) {
  return (
    <p class="empty">
      <button type="button" onClick={onPress}>
        Show more of the {of}
      </button>
    </p>
  );
}

export function Facts({ pairs, children }: { pairs: Pairs; children?: ComponentChildren }) {
  if (pairs.length === 0 && !children) return null;
  return (
    <dl class="facts">
      {pairs.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
      {children}
    </dl>
  );
}

interface ModalProps {
  readonly label: string;
  readonly kind: string;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

/** It is open while it is rendered. */
export function Modal({ label, kind, onClose, children }: ModalProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const wasPressedOutside = useRef(false);
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element?.showModal();
    return () => {
      element?.close();
      if (opener instanceof HTMLElement || opener instanceof SVGElement) opener.focus({ preventScroll: true });
    };
  }, []);
  // A selection that is dragged out of the dialog ends in a click on its backdrop, so both ends must be there.
  const isOutside = ({ target }: Event) => target === dialog.current;
  return (
    <dialog
      ref={dialog}
      class={kind}
      aria-label={label}
      onCancel={(event) => {
        event.preventDefault();
        onClose();
      }}
      onPointerDown={(event) => {
        wasPressedOutside.current = isOutside(event);
      }}
      onMouseDown={({ detail }) => {
        // The rest of the double click that has opened it.
        if (detail > 1) wasPressedOutside.current = false;
      }}
      onPointerUp={(event) => wasPressedOutside.current && isOutside(event) && onClose()}
    >
      <div>{children}</div>
    </dialog>
  );
}
