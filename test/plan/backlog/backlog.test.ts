import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { backlogOf } from "../../../src/plan/backlog/backlog.ts";
import { lineAndColumn } from "../../../src/text/diagnostic.ts";
import { many } from "../reading.ts";

function read(t, files, backlog = "s", more = {}) {
  const directory = mkdtempSync(join(tmpdir(), "tt-"));
  t.after(() => rmSync(directory, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text);
  }
  const job = { id: "s", label: "s", needs: [], marker: false, phase: 1, index: 0, work: { backlog, ...more } };
  const { items, warnings } = backlogOf(job, { input: {}, directory });
  const stories = Object.fromEntries(items.map(({ values, story }) => [values[0][1], story]));
  const edges = items.map(({ values, story }) => [values[0][1], ...story.after].join(" "));
  return { stories, edges, warnings: warnings.map(({ message }) => message) };
}

const story = (fields, body = "Do it.") => `---\n${fields}\n---\n${body}\n`;
const AS_SAVED = {
  clean: (text) => text,
  "with CRLF and a BOM": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "with no-break spaces": (text) => (text.startsWith("{") ? text : text.replace(/(?<=\w) (?=\w)/g, "\u00a0")),
  "with spaces at the ends of lines": (text) => text.replaceAll("\n", "  \n"),
};

const BACKLOGS = {
  "front matter": {
    files: {
      "s/a.md": story("id: 1.10\ntitle: 'It''s first'\nassignee: @kim"),
      "s/b.md": story("id: B\nDepends_On: [1.10]"),
      "s/c.md": story('dependencies:\n  - "b"\n  - 1.10\n  - old', "# Third"),
      "s/d.md": story("blocked_by: c, gone, later"),
      "s/later.md": story("status: Deferred"),
      "s/old.md": story("status: done"),
      "s/README.md": "About these stories",
    },
    edges: ["1.10", "B 1.10", "c B 1.10", "d c"],
    titles: { "1.10": "It's first", c: "Third", d: "d" },
    warnings: [/"d" depends on "gone", which is not in/, /"d" depends on "later", which is cancelled or deferred/],
  },
  "Backlog.md": {
    backlog: "backlog",
    files: {
      "backlog/tasks/back-9 - Log in.md": story("id: BACK-9\ntitle: Log in\nstatus: To Do\ndependencies: []"),
      "backlog/tasks/back-10 - Log out.md": story(
        "id: BACK-10\nstatus: In Progress\ndependencies:\n  - task-9\n  - task-2",
      ),
      "backlog/tasks/readme.md": "Tasks",
      "backlog/completed/back-2 - Start.md": story("id: BACK-2\nstatus: Done"),
    },
    edges: ["BACK-9", "BACK-10 BACK-9"],
  },
  BMAD: {
    files: {
      "s/1.1.setup.md": "# Story 1.1: Set up\n\n## Status\n\n**✅ Done**\n",
      "s/1.2.model.md": "# Story 1.2: Model\n\n## Status: Draft\n\n**Dependencies:** Story 1.1; blocks Story 1.3\n",
      "s/1.3.api.md":
        "# Story 1.3: API\n\n## Status\nApproved\n\n## Dependencies\n\n- Requires Story 1.2 (the model)\n- Node 1.4 is related\n- **Blocks:** Story 1.5\n\n## Tasks\n- [ ] See 1.5\n",
      "s/1.4.docs.md":
        "# Story 1.4: Docs\n\n### Dependencies\n- Story 1.5: UI (depends on this)\n- Story 1.5 will build on this\n",
      "s/0.1.old.md": "# Old\n\n## Status\n\n| Field | Value |\n|--|--|\n| **Status** | Done |\n",
      "s/0.2.old.md": "# Old\n\n## Status\n\n**Epic:** 0\n**Status:** done\n",
      "s/1.5.ui.md": "# Story 1.5: UI\n\n**Depends on:**\n- Stories 1.2-1.4\n",
    },
    edges: ["1.2.model", "1.3.api 1.2.model", "1.4.docs", "1.5.ui 1.2.model 1.3.api 1.4.docs"],
    warnings: [/"1.3.api" mentions "1.4.docs", and tea cannot tell/],
  },
  "Task Master": {
    backlog: ".taskmaster",
    files: {
      ".taskmaster/tasks/tasks.json": JSON.stringify(
        {
          other: { tasks: [{ id: 1, title: "Elsewhere" }] },
          master: {
            tasks: [
              { id: 1, title: "Last", status: "pending", dependencies: ["3", 2, 4] },
              { id: "2", title: "Over", status: "done", dependencies: [] },
              { id: 3, title: "First", details: "Use a map", subtasks: [{ id: 1, title: "Part" }] },
              { id: 4, title: "Never", status: "cancelled" },
            ],
          },
        },
        null,
        2,
      ),
    },
    edges: ["3", "1 3"],
    texts: { 3: /First\s+Use a map\s+## \[ \] Part/ },
    warnings: [/"1" depends on "4", which is cancelled/],
  },
  "Spec Kit": {
    backlog: "specs/001-shop",
    files: {
      "specs/001-shop/spec.md": "Spec",
      "specs/001-shop/tasks.md": [
        "## Phase 1: Setup\n- [x] T001 Start",
        "## Phase 2: Foundational\n- [x] T002 [P] Config\n- [ ] T003 Store",
        "## Phase 3: User Story 1 - Buy\n- [ ] T004 [P] [US1] A test that fails\n- [ ] T005 [US1] Buy (depends on T004)",
        "## Phase 4: User Story 2 - Sell\n- [ ] T006 [US2] Sell",
        "## Phase 5: User Story 3 - Refund\n- [ ] T007 [US3] Refund",
        "## Phase 5b: User Story 4 - Audit\n**Depends on**: Phases 3-4.\n- [ ] T009 [US4] Audit",
        "## Phase 6: Polish\n- [ ] T008 Docs",
        "## Dependencies\n- **User Story 3**: Depends on US1\n- **User Story 2**: May integrate with US1\n",
      ].join("\n\n"),
    },
    edges: [
      "phase-2",
      "phase-3 phase-2",
      "phase-4 phase-2",
      "phase-5 phase-2 phase-3",
      "phase-5b phase-2 phase-3 phase-4",
      "phase-6 phase-2 phase-3 phase-4 phase-5 phase-5b",
    ],
    texts: { "phase-3": /Read specs\/001-shop\/spec\.md first[\s\S]*T004[\s\S]*T005/ },
  },
  checklist: {
    backlog: "todo.md",
    files: {
      "todo.md":
        "- [x] 1. Old\n- [ ] 2. Base\n  - [ ] 2.1 Part\n- [ ] 3. [P] Left\n- [ ] 4. [P] Right\n- [ ] 5. [P] Both, depends on 3\n- [ ] 6. End\n",
    },
    edges: ["2", "3 2", "4 2", "5 2 3", "6 3 4 5"],
    texts: { 2: /Base\s+- \[ \] 2\.1 Part/ },
  },
};

for (const [format, { files, backlog, edges, titles = {}, texts = {}, warnings = [] }] of Object.entries(BACKLOGS))
  for (const [how, save] of Object.entries(AS_SAVED))
    test(`${format}, ${how}`, (t) => {
      const saved = Object.fromEntries(Object.entries(files).map(([name, text]) => [name, save(text)]));
      const found = read(t, saved, backlog);
      assert.deepEqual(found.edges, edges);
      for (const [id, title] of Object.entries(titles)) assert.equal(found.stories[id].title, title);
      for (const [id, text] of Object.entries(texts)) assert.match(found.stories[id].text, text);
      assert.equal(found.warnings.length, warnings.length, found.warnings.join("\n"));
      for (const [index, words] of warnings.entries()) assert.match(found.warnings[index], words);
    });

test("backlog_tag chooses the tag", (t) => {
  const { files, backlog } = BACKLOGS["Task Master"];
  assert.equal(read(t, files, backlog, { backlog_tag: "other" }).stories[1].title, "Elsewhere");
  assert.throws(() => read(t, files, backlog, { backlog_tag: "none" }), { hint: /other, master/ });
});

for (const [files, where, words] of [
  [{ "s/a.md": "---\nid: 1\n" }, "s/a.md:1", /never closed/],
  [{ "s/a.md": story("id: 1\nneeds: [2, 3") }, "s/a.md:3", /list of needs is never closed/],
  [{ "s/a.md": story("id: x"), "s/b.md": story("id: X") }, "s/b.md:1", /Two items have the id/],
  [{ "s/a.md": story("needs: b"), "s/b.md": story("needs: a") }, "s/b.md:2", /circle: a needs b needs a/],
  [{ "s/a.md": " \n" }, "s/a.md:1", /empty/],
  [{ "s/tasks.json": '{\n"tasks": [\n{"id": 1 "title": "x"}]}' }, "s/tasks.json:3", /no valid JSON/],
  [{ "s/tasks.md": "1. No box\n" }, "s/tasks.md:1", /no checkbox/],
])
  test(`a backlog is refused at ${where}: ${words.source}`, (t) => {
    assert.throws(
      () => read(t, files),
      ({ message, place }) => {
        assert.match(message, words);
        assert.equal(`${place.source.name}:${lineAndColumn(place).line}`, where);
        return true;
      },
    );
  });

test("a chain of 5,000 items is put in order, whichever way it is written", (t) => {
  const tasks = Array.from({ length: 5000 }, (_, id) => ({
    id,
    title: `T${id}`,
    dependencies: id < 4999 ? [id + 1] : [],
  }));
  const { edges } = read(t, { "s/tasks.json": JSON.stringify({ tasks }) });
  assert.deepEqual([edges.length, edges[0], edges.at(-1)], [5000, "4999", "0 1"]);
  assert.equal(read(t, { "s/tasks.md": many(5000, (index) => `- [ ] Step ${index}`) }).edges.at(-1), "5000 4999");
});
