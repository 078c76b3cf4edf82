// A section with a picture that can be zoomed, and walked through with the arrow keys.

import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const STEP = 1.6;
const USUAL_WIDTH = 1100;

const itemsIn = (container: HTMLElement) => [...container.querySelectorAll<HTMLElement>("[data-item]")];

/** Makes the `data-item` elements in a container one stop of the Tab key, however many they are. */
export function useArrowKeys(container: RefObject<HTMLElement | null>): void {
  useLayoutEffect(() => {
    const element = container.current;
    if (!element?.querySelector('[data-item][tabindex="0"]'))
      element?.querySelector("[data-item]")?.setAttribute("tabindex", "0");
  });
  useLayoutEffect(() => {
    const element = container.current;
    if (!element) return undefined;
    const move = (event: KeyboardEvent) => {
      const items = itemsIn(element);
      const place = items.indexOf(event.target as HTMLElement);
      const [after, before] = [place + 1, place - 1];
      const steps: Record<string, number> = { ArrowRight: after, ArrowDown: after, ArrowLeft: before, ArrowUp: before };
      const next = items[{ ...steps, Home: 0, End: items.length - 1 }[event.key] ?? -1];
      if (place === -1 || !next || event.altKey || event.metaKey) return;
      event.preventDefault();
      for (const item of element.querySelectorAll('[data-item][tabindex="0"]')) item.setAttribute("tabindex", "-1");
      next.setAttribute("tabindex", "0");
      next.focus();
    };
    element.addEventListener("keydown", move);
    return () => element.removeEventListener("keydown", move);
  }, [container]);
}

interface FrameProps {
  readonly title: string;
  readonly note: ComponentChildren;
  readonly zooms: readonly [least: number, most: number];
  /** A timeline grows only sideways. */
  readonly growsDown: boolean;
  readonly children: (zoom: number, width: number) => ComponentChildren;
}

export function Frame({ title, note, zooms: [least, most], growsDown, children }: FrameProps) {
  const frame = useRef<HTMLDivElement>(null);
  const middle = useRef<{ x: number; y: number } | undefined>(undefined);
  const [zoom, setZoom] = useState(1);
  // In a browser, nothing is drawn until the frame has been measured, or all would be drawn twice.
  const [width, setWidth] = useState(typeof document === "undefined" ? USUAL_WIDTH : 0);
  useArrowKeys(frame);
  useLayoutEffect(() => {
    const measure = () => setWidth(frame.current?.clientWidth ?? USUAL_WIDTH);
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    if (frame.current) observer.observe(frame.current);
    measure();
    return () => observer.disconnect();
  }, []);

  /** How far the middle of the frame is from the corner of what is drawn, and how large that is. */
  const view = () => {
    const [box, drawn] = [frame.current, frame.current?.querySelector("[data-drawn]")];
    if (!box || !drawn) return undefined;
    const [outer, inner] = [box.getBoundingClientRect(), drawn.getBoundingClientRect()];
    return { x: outer.x + box.clientWidth / 2 - inner.x, y: outer.y + box.clientHeight / 2 - inner.y, inner };
  };
  const zoomTo = (wanted: number) => {
    const now = view();
    middle.current = now && { x: now.x / now.inner.width, y: now.y / now.inner.height };
    setZoom(Math.max(least, Math.min(most, wanted)));
  };
  useLayoutEffect(() => {
    const [now, kept] = [view(), middle.current];
    if (now && kept)
      frame.current?.scrollBy(kept.x * now.inner.width - now.x, growsDown ? kept.y * now.inner.height - now.y : 0);
  }, [zoom]);

  const id = title.toLowerCase();
  return (
    <section aria-label={title}>
      <div class="bar">
        <h2>{title}</h2>
        <p>{note}</p>
        <div class="joined needs-script">
          <button type="button" aria-label={`Zoom out of the ${id}`} onClick={() => zoomTo(zoom / STEP)}>
            −
          </button>
          <button type="button" aria-label={`Fit the ${id}`} onClick={() => zoomTo(1)}>
            Fit
          </button>
          <button type="button" aria-label={`Zoom into the ${id}`} onClick={() => zoomTo(zoom * STEP)}>
            +
          </button>
        </div>
      </div>
      <div class="frame" id={id} ref={frame}>
        {width > 0 && children(zoom, width)}
      </div>
    </section>
  );
}
