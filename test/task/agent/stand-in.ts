// Scripts named claude and codex that print those CLIs' events. What they do on each turn is the test's to say.
import { Project } from "../project.ts";

const PRELUDE = String.raw`#!/bin/sh
name=$(basename "$0") prompt=$(cat)
echo "$name" >> "$RIG/turns-$TEA_NODE"
turn=$(wc -l < "$RIG/turns-$TEA_NODE" | tr -d ' ')
printf '%s\n' "$*" "$prompt" > "$RIG/turn-$TEA_NODE-$turn"
echo "$TEA_NODE" >> "$RIG/ran"
emit() { printf '{"session_id":"talk-%s",%s}\n' "$TEA_NODE" "$1"; }
tool() { emit '"type":"assistant","message":{"id":"m'$turn$2'","content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"'"$1"'"}}],"usage":{"input_tokens":'$2',"output_tokens":0}}'; }
done_() { emit '"type":"result","subtype":"success","result":"'"$1"'","total_cost_usd":'$turn',"usage":{"input_tokens":100,"output_tokens":10}'; }
broken() { emit '"type":"result","subtype":"success","is_error":true,"result":"'"$1"'",'"$2"; exit 1; }
limited() { emit '"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + $1))'}'; broken "Limit reached" '"api_error":"usage_limit_reached"'; }
denied() { emit '"type":"system","subtype":"permission_denied","tool_name":"Write","tool_input":{"file_path":"x"}'; }
held() { until [ -s "$RIG/finish-$1" ]; do sleep 0.02; done; }
if [ "$name" = claude ]; then emit '"type":"system","subtype":"init"'; fi
`;

export class StandIns extends Project {
  /** `script` has `$turn`, from 1 for each node, and the functions above. The cost is a dollar a turn. */
  agent(name, script) {
    this.write(`${this.root}/bin/${name}`, `${PRELUDE}${script}\n`, 0o755);
    return this;
  }

  /** Its arguments on the first line, and then its prompt. */
  turn(node, number) {
    return this.read(`${this.root}/turn-${node}-${number}`);
  }
}
