// Joins a seeded plan, its journals, its trail and the user's deeds into what the checks ask about.
import assert from "node:assert/strict";

function ancestorsIn(jobs) {
  const ancestors = new Map();
  for (const [id, { needs }] of jobs)
    ancestors.set(id, new Set(needs.flatMap((need) => [need, ...ancestors.get(need)])));
  return ancestors;
}

/** Each gets its `marks`, and the places in the trail at which it `began` and `ended`, if it did. */
function attemptsWithMarks(records) {
  const trail = records.trail();
  for (const { tag } of trail) assert.ok(records.attempts.has(tag), `${tag} ran, and no journal has it`);
  const attempts = [...records.attempts.values()].sort((first, second) => first.at - second.at);
  for (const attempt of attempts) {
    const marks = trail.filter(({ tag }) => tag === attempt.tag);
    const placeOf = (sign) => marks.find((mark) => mark.sign === sign)?.place;
    const hasSucceeded = attempt.end?.status === "succeeded";
    Object.assign(attempt, { marks, began: placeOf("+"), ended: placeOf("-"), hasSucceeded });
  }
  return attempts;
}

export function factsOf(user) {
  const { plan, records, deeds } = user;
  const { jobs } = plan;
  const ancestors = ancestorsIn(jobs);
  const attempts = attemptsWithMarks(records);
  const attemptsOf = (id) => attempts.filter(({ node }) => node === id);
  const descendantsOf = (id) => [...jobs.keys()].filter((each) => ancestors.get(each).has(id));
  /** Whether doing `cause` again means doing `id` again. */
  const follows = (id, cause) => id === cause || ancestors.get(id).has(cause) || jobs.get(id).parent === cause;

  /** Whether the deed could end this attempt before it had left its exit code. */
  function reaches(deed, attempt) {
    if (deed.exited.has(attempt)) return false;
    const { parent } = jobs.get(attempt.node);
    if (deed.attempt) return deed.attempt === attempt || (deed.kind === "kill window" && deed.attempt.node === parent);
    if (deed.kind === "kill server") return attempt.at <= deed.to && !(attempt.end?.at < deed.from);
    // A nested run hears of a stop only when its node does.
    if (attempt.at > deed.to && !parent) return false;
    if (deed.kind === "cancel") return deed.node === attempt.node || deed.node === parent;
    return deed.kind === "stop" || (deed.kind === "retry" && follows(attempt.node, deed.node));
  }

  /** Whether the outer run took one of these nodes up in that time, also to find that it has nothing to do. */
  const wasTakenUp = (ids, from, to = Infinity) =>
    user.run.events.some(
      ({ type, node, at }) =>
        ["node_start", "node_up_to_date", "node_kept", "node_skipped"].includes(type) &&
        ids.includes(node) &&
        from <= at &&
        at <= to,
    );

  return {
    user,
    rig: user.rig,
    jobs,
    deeds,
    ancestors,
    attempts,
    attemptsOf,
    descendantsOf,
    wasTakenUp,
    /** The attempts whose command began. */
    runsOf: (id) => attemptsOf(id).filter(({ began }) => began !== undefined),
    wasHit: (attempt) => deeds.some((deed) => reaches(deed, attempt)),
    /** The retries and edits that ask for this job again. */
    demandsFor: (id) => deeds.filter(({ kind, node }) => (kind === "retry" || kind === "edit") && follows(id, node)),
  };
}
