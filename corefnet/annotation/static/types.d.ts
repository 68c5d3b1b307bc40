// The shapes of the server's replies, which annotation/screen.py and progress.py make.
type Span = [start: number, end: number];
type MentionState = "checked" | "guess" | "doubtful" | "suggested" | "withdrawn";
type Mention = [start: number, end: number, entity: number, state: MentionState];

interface Shown {
  name: string;
  revision: number;
  tokens: string[];
  gaps: string[];
  sentence_ends: number[];
  mentions: Mention[];
  names: Record<number, string>;
  last: number;
  complete: boolean;
  test: boolean;
}

type Task =
  | { kind: "edit" | "second" | "passage"; passage: Span }
  | { kind: "copies"; entity: number; spans: Span[] }
  | { kind: "antecedent"; mention: Span; proposal: Span | null; passage: Span | null }
  | { kind: "pair"; mention: Span; other: Span; same: boolean };

interface Progress {
  passages: number;
  answers: number;
  documents: number;
  complete: number;
  corrections_per_hundred: number | null;
  estimated_conll_f1: number | null;
  test_conll_f1: number | null;
  agreement: number | null;
  doubled_passages: number;
  models: number;
  training: boolean;
  hint: string | null;
  training_error: string | null;
  scoring_error: string | null;
}

interface View {
  document: Shown | null;
  task: Task | null;
  waiting: boolean;
  undo: { entry: number; text: string } | null;
  previous: string | null;
}

interface Action {
  kind: string;
  entity?: number;
  into?: number;
  name?: string;
  mentions?: Span[];
  dropped?: Span[];
  [field: string]: unknown;
}

interface Command {
  key?: string;
  label: string;
  run: () => unknown;
  main?: boolean;
  /** Works by its key, and has a button only among "More". */
  minor?: boolean;
}

interface Panel {
  prompt: string;
  hint?: string;
  commands: (Command | false | null | undefined)[];
  /** What choosing an entity does, if anything. */
  put?: (entity: number) => unknown;
}
