// What other tools call things (make, GitHub Actions, GitLab CI, Airflow, go-task, Snakemake, Argo), and tea's way to say each.

import { lazily } from "../../text/lazily.ts";

export interface Advice {
  readonly hint: string;
  /** On an edge, where that differs. */
  readonly onEdge?: string;
  /** It only describes, so the plan runs the same without it. */
  readonly isHarmless?: true;
  /** It holds what a node was meant to run. */
  readonly isWork?: true;
}

const FOR_A_BRANCH = 'Write on=failure or on=always on the edge, or when="SHELL TEST" on the node that it leads to.';

const ADVICE: readonly (readonly [names: string, advice: Advice])[] = [
  [
    `depends_on depends depend deps dep dependencies dependency needs need requires require after run_after wait_for
    prerequisites prereqs upstream upstream_task_ids set_upstream parents parent predecessors from`,
    { hint: "Write a dependency as an edge: first -> second." },
  ],
  [
    "before downstream downstream_task_ids set_downstream next then children successors triggers on_success required_by to",
    { hint: "Write the order as an edge: first -> second." },
  ],
  [
    `run script cmds commands exec execute bash bash_command sh shell_command recipe steps action entrypoint
    tool_command python_callable task`,
    { hint: 'Write what it runs as command="...".', isWork: true },
  ],
  [
    "args arguments op_args op_kwargs before_script pre post",
    { hint: 'Make it a part of the command, as in command="./setup && make all".' },
  ],
  [
    "uses workflow include includes call subplan subdag",
    { hint: 'Write plan="FILE" for another plan, or run a workflow as command="tea run FILE".', isWork: true },
  ],
  [
    "max_retries max_retry retry retry_count retry_limit num_retries max_attempts attempts tries max_tries retry_strategy retry_policy",
    { hint: "Write retries=N, which counts the attempts after the first." },
  ],
  [
    "backoff retry_backoff retry_exponential_backoff retry_interval retry_wait retry_wait_seconds retry_delay_seconds max_retry_delay",
    { hint: 'Write retry_delay="10s". It doubles each time.' },
  ],
  [
    `timeout_minutes timeout_in_minutes timeout_seconds timeout_ms execution_timeout dagrun_timeout time_limit deadline
    max_time max_duration active_deadline_seconds walltime`,
    { hint: 'Write timeout="30m" on a node.' },
  ],
  ["duration expected_duration eta runtime", { hint: 'Write estimate="5m", or timeout="5m" for a limit.' }],
  [
    "if condition cond only_if run_if skip_if unless only except rules guard branch status platforms",
    { hint: 'Write when="SHELL TEST" on a node. Exit 1 skips it.', onEdge: FOR_A_BRANCH },
  ],
  [
    "skip disabled disable enabled enable",
    { hint: 'Write when="false" to skip a node.', onEdge: "Every edge is followed. Remove it, or comment it out." },
  ],
  [
    "precondition preconditions",
    { hint: 'Write when="SHELL TEST" to skip the node, or command="TEST && ..." to fail it.' },
  ],
  [
    "continue_on_error continue_on_failure continue_on ignore_error ignore_errors ignore_failure soft_fail can_fail optional",
    { hint: "Write allow_failure=true on a node." },
  ],
  [
    "trigger_rule finally defer cleanup after_script always_run on_failure on_fail on_error on_failure_callback outcome",
    {
      hint: 'A node with always=true also runs after a failure. To clean up after a node, give it teardown="...".',
      onEdge: FOR_A_BRANCH,
    },
  ],
  [
    "fail_fast keep_going stop_on_failure",
    { hint: "Write on_failure=keep_going on the graph, or give tea run --keep-going." },
  ],
  ["working_directory working_dir workdir directory chdir cd folder", { hint: 'Write cwd="FOLDER" on a node.' }],
  ["interpreter shell_flags shopt set", { hint: 'Write shell="bash -eux" on a node.' }],
  [
    "envs environment env_vars export env_file",
    { hint: 'A node has your environment. Set more with env="STAGE=test" or dotenv=".env" on a node.' },
  ],
  [
    "vars variables params parameters with",
    { hint: `Write {{ name }} in the command, and give --set name=VALUE, or defaults="name=VALUE" on the graph.` },
  ],
  [
    "inputs input source creates targets cache phony",
    { hint: 'To skip work that is up to date, write sources="src/**" and generates="dist/**" on a node.' },
  ],
  [
    "outputs output artifacts produces xcom_push do_xcom_push register",
    { hint: 'A node appends key=value to "$TEA_OUTPUT", and its descendants read {{ id.key }}.' },
  ],
  [
    "concurrency concurrency_group resource_group lock mutex semaphore serial exclusive not_parallel pool_slots",
    { hint: 'Nodes with the same pool=NAME run one at a time, unless the graph has pools="NAME=2".' },
  ],
  [
    "parallel parallelism max_parallel max_active_tasks max_workers jobs",
    { hint: "Write jobs=N on the graph, or give tea run --max-parallel N." },
  ],
  [
    "matrix for for_each loop with_items expand",
    { hint: 'Write foreach="os=linux,mac" on the node, and {{ os }} in its command.' },
  ],
  [
    "approval confirm gate requires_approval human",
    { hint: 'Write approve="Go on?" on a node, which then waits for a person.' },
  ],
  [
    "runs_on resources cpu cpus cores threads memory mem mem_mb gpu gpus gres partition queue",
    { hint: 'A node runs on this machine, or with executor=slurm and slurm="-c 4 --mem=8G" on a cluster.' },
  ],
  [
    "services daemon background",
    { hint: 'Give the server a node of its own, with service=true and ready="SHELL TEST".' },
  ],
  ["container docker host", { hint: 'Start it in the command, as in command="docker run IMAGE make".' }],
  [
    "model_name llm llm_model llm_provider provider",
    { hint: "Write model=NAME, with agent=claude or another preset." },
  ],
  ["verify check validate goal_gate", { hint: 'Write test="SHELL TEST" on a node.' }],
  ["worktree isolation", { hint: "Write sandbox=worktree on a node." }],
  [
    "stage stages phase wave priority priority_weight order",
    { hint: "The order comes from the edges, as in first -> second." },
  ],
  [
    "schedule schedule_interval cron start_date on",
    {
      hint: "tea runs a plan when you start it. Use cron for a timetable. on=failure goes on an edge.",
      onEdge: FOR_A_BRANCH,
    },
  ],
  [
    "shutdown stop_grace_period grace_period kill_timeout kill_signal",
    { hint: 'Write stop_signal=INT and stop_timeout="1m" on a node.' },
  ],
  ["delay sleep wait", { hint: 'Wait in the command, as in command="sleep 10; make".' }],
  ["name title display_name task_id", { hint: 'Write label="..." for the name that is shown.', isHarmless: true }],
  ["desc summary doc docs doc_md help", { hint: 'Write description="..." on a node.', isHarmless: true }],
  [
    "note notes owner author tags version",
    { hint: 'Keep a note in comment="..." or tooltip="...".', isHarmless: true },
  ],
];

/** `continue-on-error`, `continueOnError` and `CONTINUE_ON_ERROR` are one name. */
const folded = (name: string) => name.toLowerCase().replace(/[-_. ]/g, "");

const byName = lazily(
  () => new Map(ADVICE.flatMap(([names, advice]) => names.split(/\s+/).map((each) => [folded(each), advice]))),
);

export const adviceFor = (name: string): Advice | undefined => byName().get(folded(name));

/** For a name of Graphviz's on a node, where the value shows that another tool's was meant. */
export function adviceForLookalike(name: string, value: string): Advice | undefined {
  if (name === "dir" && !/^(?:forward|back|both|none|\d+)$/.test(value)) return adviceFor("workdir");
  if (name === "image" && /:[\w.-]+$/.test(value) && !/\.(?:png|jpe?g|gif|svg|webp|e?ps|pdf)$/i.test(value))
    return adviceFor("container");
  return undefined;
}
