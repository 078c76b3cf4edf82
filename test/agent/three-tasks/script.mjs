// What stands in for a model: for a prompt, some words and the shell commands that do the step.

/** These make sure of the conflict, however fast the agents are. */
const waitFor = (test) => `for try in $(seq 300); do ${test} && break; sleep 0.2; done`;
const FAREWELL_HAS_BEGUN = waitFor("git branch | grep -q tea/farewell");
const GREETING_IS_MERGED = waitFor("git cat-file -e main:greeting.sh 2>/dev/null");

export function replyTo(prompt) {
  if (/# Step: write test/.test(prompt)) return { words: "check.sh tests this already.", commands: [] };
  if (/conflict/i.test(prompt))
    return {
      words: "Both lines belong in the list.",
      commands: ["grep -v '^[<=>|]' FEATURES > both; mv both FEATURES"],
    };
  if (/# Step: fix/.test(prompt))
    return { words: "It subtracted, and now it adds.", commands: ["echo 'echo $(($1 + $2))' > sum.sh"] };
  if (/Write sum\.sh/.test(prompt))
    return { words: "sum.sh is written.", commands: ["echo 'echo $(($1 - $2))' > sum.sh"] };
  const [, name, word] = /Write (\w+)\.sh, which prints (\w+)/.exec(prompt) ?? [];
  if (!name) return { words: "This stand-in knows only the three tasks.", commands: [] };
  const write = `echo 'echo ${word}' > ${name}.sh; echo ${name} >> FEATURES`;
  return {
    words: `${name}.sh is written and listed.`,
    commands: [write, name === "greeting" ? FAREWELL_HAS_BEGUN : GREETING_IS_MERGED],
  };
}
