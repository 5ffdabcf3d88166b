// A run has three parties: the worker, a child process that debugs, and the child's thread that
// runs the script. This is what they say to each other.
import type { WireError } from "../../../protocols/errors.js";
import type { AnalyzerUpdate } from "../../../protocols/model/analyzer.js";
import type { Ending, Range } from "../../../protocols/model/debug.js";
import type { WitnessedFact } from "../../../protocols/model/witness.js";
import { baseName } from "../../../protocols/text/paths.js";
import type { EngineEvent, EngineLaunch, EngineRun } from "../engine.js";

export type Dialect = "jscript" | "modern";

/** Stands for the dots of `function A.b() {}`. Unlike a dot, it may be part of a name. */
export const METHOD_DOT = "·";

export interface Program {
  path: string;
  dialect: Dialect;
  /** What V8 runs. Every statement is on the line and in the column that the user wrote it. */
  code: string;
  /** Run once the functions are declared, before the first statement. It may be empty. */
  prelude: string;
  /** The places where a throw is caught by the same function. */
  guarded: Range[];
  /** The `debugger` statements. V8 does not tell a pause at one from the end of a step. */
  debuggers: Range["start"][];
}

/** Where a channel lies in `samplesFile`: as 64-bit floats, or as the serialized parts of `Bits`. */
export interface StagedChannel {
  isLogic: boolean;
  position: number;
  byteLength: number;
}

export interface StagedWaveform {
  name: string;
  samplesFile: string;
  channels: StagedChannel[];
  sampleCount: number;
  samplesPerSecond: number;
}

export interface ScriptSetup extends Pick<EngineLaunch, "seed" | "clock" | "witness"> {
  program: Program;
  waveform: StagedWaveform;
  /** What the script sees as C:\. */
  driveFolder: string;
}

export type RunSetup = ScriptSetup &
  Pick<EngineLaunch, "stopOnEntry" | "breakpoints" | "exceptions"> & {
    /** How many statements to record at most. */
    recordSteps: number;
  };

export interface Field {
  label: string;
  text: string;
  /** Makes it a drop-down. */
  items?: string[];
}

export interface Question {
  signature: "configure" | "diagnostic";
  title: string;
  message?: string;
  fields: Field[];
  buttons: number[];
}

export interface Answer {
  button: number;
  texts: string[];
}

type Shared = "configure" | "resume" | "pause" | "stackTrace" | "scopes" | "variables" | "evaluate";

/** What the worker can ask of the child. */
export interface ChildApi extends Required<Pick<EngineRun, Shared | "setVariable" | "hold">> {
  /** Sets the title that people see in a list of processes. */
  name(title: string): void;
  launch(setup: RunSetup): Promise<void>;
  answer(answer: Answer): void;
  /** Sends on whatever the script has written so far. */
  flush(): void;
}

/** Without an id, no reply is wanted. */
export interface ToChild {
  id?: number;
  method: keyof ChildApi;
  args: unknown[];
}

export type FromChild =
  | { events: EngineEvent[] }
  | { question: Question }
  | { id: number; result?: unknown; error?: WireError };

/** When to read the ring; or why the script did not compile. */
export type FromThread = "soon" | "now" | { fault: string };

export type Step = Extract<EngineEvent, { type: "steps.recorded" }>["data"]["steps"][number];

/** What the script's thread writes to the ring. Tuples, because there may be millions. */
export type Note =
  | ["output", category: string, text: string]
  | ["point", series: number, x: number | null, y: number | null, colour?: number | null]
  | ["analyzer", AnalyzerUpdate]
  | ["clock", ms: number]
  | ["step", Step]
  | ["text", digest: string, piece: string]
  | ["fact", WitnessedFact]
  | ["thrown"]
  | ["question", Question]
  | ["end", Ending];

/** The one global of ours that a script could see. The debugger calls the agent through it. */
export const AGENT = "__scopebus";

/** The file name of our code that is compiled in the script's realm. */
export const REALM_FILE = "scopebus:realm";

/** What stack traces call the script. */
export const scriptName = ({ program }: ScriptSetup): string => baseName(program.path);

export const scriptLimits = {
  heapMiB: 512,
  /** The memory of the whole process, without the waveform. Typed arrays count only here. */
  memoryMiB: 1024,
  diskMiB: 256,
  /** V8 needs this much to compile `syntaxLevels` of the costliest kind, calls within calls. */
  stackMiB: 5,
  syntaxLevels: 5_000,
  /** Joined by one operator, as in a concatenation. */
  chainTerms: 100_000,
  /** A longer text becomes several output entries. */
  entryChars: 65_536,
  formFields: 100,
  factNameChars: 1000,
  conditionMs: 2_000,
  /** V8 describes the whole stack at each step, so recording slows with depth. */
  recordedDepth: 100,
} as const;
