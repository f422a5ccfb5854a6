// The members of the API's answers that the page reads. docs/http-api.md and docs/web.md have all.

export interface Answer {
  partial: boolean;
  note: string;
}

export interface States {
  cpu_seconds: number;
  blocked_seconds: number;
  runnable_seconds: number;
}

export interface FunctionRef {
  name: string;
  file: string;
}

export interface Place extends FunctionRef {
  line: number;
}

export interface TopRow extends Place {
  self_seconds: number;
  total_seconds: number;
}

export interface Top extends Answer, States {
  unit: string;
  total_seconds: number;
  lost_seconds: number;
  samples: number;
  requests: number;
  rows: TopRow[];
}

export interface Flame extends Answer {
  unit: string;
  quantum: number;
  lost_seconds: number;
  samples: number;
  requests: number;
  merged_calls: number;
  jit_calls: number[];
  functions: Record<"name" | "file" | "category", string[]> &
    Record<"line" | "self" | "total", number[]>;
  calls: Record<"depth" | "function" | "self", number[]>;
}

export interface Activity extends Answer {
  unit: string;
  start: number;
  step_seconds: number;
  steps: Record<"cpu" | "blocked" | "runnable" | "lost" | "requests", number[]>;
  losses: { cause: string; meaning: string; seconds: number; requests: number }[];
}

export interface Choice {
  value: string;
  amount: number;
}

export interface Choices extends Answer {
  services: Choice[];
  routes: Choice[];
  labels: Record<string, Choice[]>;
}

export interface LineRow {
  line: number;
  self_seconds: number;
  total_seconds: number;
  opcode: string;
  inside: { name: string; self_seconds: number }[];
  calls: (FunctionRef & { total_seconds: number })[];
  source: string | null;
}

export interface Lines extends Answer, TopRow {
  unit: string;
  profile_seconds: number;
  other_versions_seconds: number;
  source_note?: string;
  rows: LineRow[];
}

export interface RouteRow extends States {
  service: string;
  route: string;
  requests: number;
  errors: number;
  wall_seconds: number;
  p50_seconds: number;
  p95_seconds: number;
  p99_seconds: number;
  max_seconds: number;
  peak_memory_bytes: number;
  matching_seconds: number | null;
}

export interface RequestRow {
  id: string;
  service: string;
  route: string;
  method: string;
  status: number;
  pid: number;
  start: number;
  wall_seconds: number;
  cpu_seconds: number;
  peak_memory_bytes: number;
  labels: Record<string, string>;
}

export interface Span extends States {
  depth: number;
  name: string;
  caller_file: string;
  caller_line: number;
  start_seconds: number;
  wall_seconds: number;
}

export interface Timeline extends Answer, RequestRow {
  sampled_seconds: number;
  omitted_seconds: number;
  spans: Span[];
}

export interface ProcessRow {
  pid: number;
  thread: number;
  service: string;
  runtime: string;
  server_api: string;
  state: string;
  route: string;
  method: string;
  age_seconds: number;
  function: string;
  frames: Place[];
}

export interface DiffRow extends Place {
  service: string;
  base_name: string;
  verdict: "slower" | "faster" | "noise" | "failing" | "added" | "removed";
  base_seconds: number;
  new_seconds: number;
  change_seconds: number;
  low_seconds: number;
  high_seconds: number;
}

export interface DiffSide {
  samples: number;
  requests: number;
  total_seconds: number;
  lost_seconds: number;
  speed: number | null;
  compared_seconds: number;
}

export interface FlameDiff extends Answer {
  unit: string;
  per: "request" | "total" | "share";
  base: DiffSide;
  new: DiffSide;
  total: DiffRow | null;
  headlines: { kind: string; text: string }[];
  remarks: string[];
  rows: DiffRow[];
  base_flame: Flame;
  new_flame: Flame;
}

export interface Rows<Row> extends Answer {
  rows: Row[];
}

export interface Answers {
  top: Top;
  flame: Flame;
  "flame-diff": FlameDiff;
  activity: Activity;
  choices: Choices;
  lines: Lines;
  routes: Rows<RouteRow> & { lost_requests: number };
  requests: Rows<RequestRow>;
  request: Timeline;
  ps: Rows<ProcessRow>;
  dump: Rows<ProcessRow>;
}
