// The report's script: details, zoom, keys, sorting and filtering. It runs in the browser.

function the<Found extends Element = HTMLElement>(selector: string): Found {
  const found = document.querySelector<Found>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

const dialog = the<HTMLDialogElement>("dialog");
const search = the<HTMLInputElement>("#search");
const statusChoice = the<HTMLSelectElement>("#status");
const body = the<HTMLTableSectionElement>("tbody");
const rows = [...body.rows];
const NUMBER_COLUMNS = [2, 3, 4, 5];
const SMALLEST_SCALE = 0.6;

const cellText = (row: HTMLTableRowElement, column: number) => row.cells[column]?.textContent ?? "";

function openDetails(place: string): void {
  the("dialog article").replaceChildren(the<HTMLTemplateElement>(`#node-${place}`).content.cloneNode(true));
  for (const path of dialog.querySelectorAll(".path")) path.prepend(dialog.dataset.logs ?? "");
  dialog.showModal();
  for (const log of dialog.querySelectorAll<HTMLElement>(".log"))
    Object.assign(log, { tabIndex: 0, scrollTop: log.scrollHeight });
}

function filter(): void {
  const words = search.value.trim().toLowerCase();
  const phase = /^phase:(\d+)$/.exec(words)?.[1];
  for (const row of rows) {
    const hasWords = phase
      ? cellText(row, 2) === phase
      : `${cellText(row, 0)} ${cellText(row, 6)}`.toLowerCase().includes(words);
    row.hidden = !hasWords || !cellText(row, 1).includes(statusChoice.value);
  }
  the("#shown").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

function sortBy(heading: HTMLTableCellElement): void {
  const column = heading.cellIndex;
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const each of document.querySelectorAll("th")) each.ariaSort = null;
  heading.ariaSort = direction === 1 ? "ascending" : "descending";
  const keyed = rows.map((row) => ({ row, key: row.cells[column]?.dataset.value ?? cellText(row, column) }));
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  keyed.sort(
    (a, b) => direction * (NUMBER_COLUMNS.includes(column) ? Number(a.key) - Number(b.key) : compare(a.key, b.key)),
  );
  // Taking rows out one at a time is slow in a long table.
  body.replaceChildren();
  for (const { row } of keyed) body.append(row);
}

function zoom(frame: HTMLElement, factor: number): void {
  const sheet = frame.querySelector<HTMLElement | SVGElement>("svg, .sheet");
  if (!sheet) return;
  const middle = (frame.scrollLeft + frame.clientWidth / 2) * factor;
  sheet.style.width = `${sheet.getBoundingClientRect().width * factor}px`;
  frame.scrollLeft = middle - frame.clientWidth / 2;
}

function activate(target: Element): void {
  const {
    node,
    phase,
    zoom: factor,
    frame,
  } = target.closest<HTMLElement>("[data-node], [data-phase], [data-zoom]")?.dataset ?? {};
  const heading = target.closest("th");
  if (node) openDetails(node);
  else if (factor) zoom(the(`#${frame}`), Number(factor));
  else if (heading) sortBy(heading);
  else if (target === dialog) dialog.close();
  else if (phase) {
    search.value = `phase:${phase}`;
    filter();
    search.focus();
  }
}

/** A picture is one stop of the Tab key, however many nodes it has. The arrow keys move within it. */
function takeKeys(frame: HTMLElement): void {
  const items = [...frame.querySelectorAll<HTMLElement | SVGElement>("[data-node], [data-phase]")];
  if (frame.id === "graph")
    items.sort((a, b) => Number(a.dataset.node ?? a.dataset.phase) - Number(b.dataset.node ?? b.dataset.phase));
  for (const [place, item] of items.entries()) Object.assign(item, { tabIndex: place === 0 ? 0 : -1, role: "button" });
  frame.addEventListener("keydown", (event) => {
    const place = items.indexOf(event.target as HTMLElement);
    const steps: Record<string, number> = {
      ArrowRight: place + 1,
      ArrowDown: place + 1,
      ArrowLeft: place - 1,
      ArrowUp: place - 1,
      Home: 0,
      End: items.length - 1,
    };
    const [here, next] = [items[place], items[steps[event.key] ?? -1]];
    if (here && next) {
      here.tabIndex = -1;
      next.tabIndex = 0;
      next.focus();
    } else if (here && (event.key === "Enter" || event.key === " ")) activate(here);
    else return;
    event.preventDefault();
  });
}

/** As wide as its frame, unless its text would be too small to read. Then it scrolls, from the first failure. */
function fitGraph(): void {
  const [frame, svg] = [the("#graph"), the<SVGSVGElement>("#graph svg")];
  const natural = svg.width.baseVal.value;
  svg.style.width = `${Math.max(natural * SMALLEST_SCALE, Math.min(natural, frame.clientWidth))}px`;
  const failure = svg.querySelector(".failed")?.getBoundingClientRect();
  const box = frame.getBoundingClientRect();
  if (failure) frame.scrollTo(failure.x - box.x - box.width / 2, failure.y - box.y - box.height / 2);
}

document.addEventListener("click", ({ target }) => target instanceof Element && activate(target));
for (const control of [search, statusChoice]) control.addEventListener("input", filter);
for (const frame of document.querySelectorAll<HTMLElement>("#graph, #timeline")) takeKeys(frame);
for (const bar of document.querySelectorAll<HTMLElement>(".lane button"))
  bar.title = `${bar.textContent?.slice(2)}: ${bar.title}`;
fitGraph();
filter();
