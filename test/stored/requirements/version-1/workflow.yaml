id: "20261225_001_feature_user-auth"
name: "User auth"
type: feature
level: L2
status: FAILED
test: "true"
created_at: "2026-12-25T19:33:32Z"
updated_at: "2026-12-25T19:33:34Z"
state_history:
  - state: INIT
    entered_at: "2026-12-25T19:33:32Z"
    exited_at: "2026-12-25T19:33:32Z"
    duration_seconds: 0
  - state: ANALYZING
    entered_at: "2026-12-25T19:33:32Z"
    exited_at: "2026-12-25T19:33:32Z"
    duration_seconds: 0
    artifacts:
      - spec.md
  - state: PLANNING
    entered_at: "2026-12-25T19:33:32Z"
    exited_at: "2026-12-25T19:33:32Z"
    duration_seconds: 0
    artifacts:
      - tasks.md
  - state: DESIGNING
    entered_at: "2026-12-25T19:33:32Z"
    blocked_periods:
      - state: WAITING
        reason: Review
        started_at: "2026-12-25T19:33:33Z"
        resolved_at: "2026-12-25T19:33:33Z"
    exited_at: "2026-12-25T19:33:33Z"
    duration_seconds: 1
    artifacts:
      - design.md
  - state: IMPLEMENTING
    entered_at: "2026-12-25T19:33:33Z"
    blocked_periods:
      - reason: "No key"
        started_at: "2026-12-25T19:33:34Z"
        resolved_at: "2026-12-25T19:33:34Z"
        resolution: "Gave up"
    exited_at: "2026-12-25T19:33:34Z"
    duration_seconds: 1
  - state: FAILED
    entered_at: "2026-12-25T19:33:34Z"
    reason: "Gave up"
    current: true
current_stage:
  name: IMPLEMENTING
  progress: 0
  current_task: task_001
  tasks_completed: 0
  tasks_total: 1
previous_status: BLOCKED
design_approval:
  digest: "77d493d769d8f3b35eda2d8def964ca915563b79169c4597db43194f99e8ec1c"
  approved_at: "2026-12-25T19:33:33Z"
blocked_info:
  blocker_type: unknown
  description: "No key"
  detected_at: "2026-12-25T19:33:34Z"
  suggested_actions:
    - Ask
  resolution_status: pending
failure_info:
  failure_type: unrecoverable_error
  description: "Gave up"
  failed_at: "2026-12-25T19:33:34Z"
  last_successful_state: IMPLEMENTING
  error_details:
    code: E1
  recovery_options:
    - Retry
