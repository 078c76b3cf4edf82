# Kept by the accounts team.
id: "20240301_002_bugfix_rounding"
level: l2
status: implementing # since Friday
previous_status: DESIGNING
created_at: 2024-03-01T09:00:00Z
owner: {team: accounts, paged: no}
ticket: 00123456789012345678901
empty:

state_history:
  - state: DESIGNING
    entered_at: "2024-03-01T10:00:00Z"
    exited_at: "2024-03-01T14:00:00Z"
    duration_seconds: 14400
    artifacts:
      - design.md
    blocked_periods:
      - reason: "The tax rules were unclear"
        started_at: "2024-03-01T11:00:00Z"
        resolved_at: "2024-03-01T13:00:00Z"

  # The long part.
  - state: IMPLEMENTING
    entered_at: "2024-03-01T14:00:00Z"
    current: true # for now

current_stage:
  name: IMPLEMENTING
  progress: 45 # a guess
  current_task: "task_003"
  tasks_completed: 2
  tasks_total: 5
