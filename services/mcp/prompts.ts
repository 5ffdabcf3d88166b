import {
  ProtocolErrorCode,
  ProtocolError,
  type GetPromptResult,
  type Prompt,
} from "@modelcontextprotocol/server";

interface Recipe extends Prompt {
  steps(args: Record<string, string | undefined>): string[];
}

const findWrongValue = (steps: string[]): Recipe => ({
  name: "find-wrong-value",
  title: "Find a wrong value",
  description: "Trace a wrong value in an analyzer's result back to the line that makes it.",
  arguments: [
    { name: "program", description: "The script's path.", required: true },
    { name: "symptom", description: "What is wrong, and what you expected.", required: true },
    { name: "dataFile", description: "The waveform's path." },
  ],
  steps: ({ program, symptom, dataFile }) => [
    `Find why ${program}${dataFile ? `, run over ${dataFile},` : ""} goes wrong: ${symptom}`,
    ...steps,
    "5. Name the line, the values that prove it and the fix. End with debug_disconnect.",
  ],
});

/** Of two recipes with one name, the first that can be followed is offered. */
const recipes: Recipe[] = [
  findWrongValue([
    "1. Call debug_launch with stopOnEntry: false, and let the script run to its end. If the Stop has " +
      "modals, answer them with ui_modal_fill and ui_modal_click, then call debug_wait_for_paused.",
    "2. Call replay_seek with the wrong text as output. That goes back to the statement that printed it.",
    "3. Read the Stop's locals, and try your guesses with debug_evaluate. Call debug_last_write with the " +
      "variable or member that is wrong. Where it lands, ask the same of whichever input is wrong.",
    "4. To see how a value developed, call session_history. debug_trace shows expressions at each pass " +
      "through a line, and debug_coverage shows which lines never ran. None of these needs a new launch.",
  ]),
  findWrongValue([
    "1. Read the script, and find the line that reports the value.",
    "2. Call debug_launch with a breakpoint there. If the Stop has modals, answer them with " +
      "ui_modal_fill and ui_modal_click, then call debug_wait_for_paused.",
    "3. Read the Stop's locals, and try your guesses with debug_evaluate.",
    "4. Follow the first wrong input back: use debug_set_breakpoints, with a condition inside " +
      "a loop, then debug_continue and debug_step_over. Launch again to get to an earlier point.",
  ]),
  {
    name: "explain-failed-run",
    title: "Explain a failed run",
    description: "Say from a session's log why it failed, without running it again.",
    arguments: [{ name: "sessionId", description: "By default, the latest that failed." }],
    steps: ({ sessionId }) => [
      sessionId
        ? `Explain why session ${sessionId} failed.`
        : "Find the latest failed session with session_list, and explain why it failed.",
      "1. Call debug_current_state with its sessionId, for the reason and any error.",
      "2. Read what it printed with debug_read_output, and what it made with analyzer_results.",
      '3. Call session_events with types ["stopped", "dialog.closed", "command.failed", ' +
        '"link.lost", "session.ended"], for its last stack, its locals and the answers to its forms.',
      "4. Say whether the script, its data, a setting or the bench was at fault, citing the events.",
    ],
  },
  {
    name: "check-bench",
    title: "Check a bench",
    description: "See whether a bench is ready to debug scripts, and what to mend if not.",
    arguments: [{ name: "bench", description: "By default, the only one." }],
    steps: ({ bench }) => [
      `Check that ${bench ? `bench ${bench}` : "the bench"} is ready. Change nothing on it.`,
      "1. Call system_preflight_check and system_abi_check.",
      "2. Call ui_modal_list: a dialog left open blocks its script.",
      "3. Call session_list, to see who is running what there.",
      "4. Give a verdict, with each failed check and its userHints.",
    ],
  },
];

const toolsNamedBy = (recipe: Recipe): string[] =>
  recipe
    .steps({})
    .join(" ")
    .match(/\b[a-z]+(?:_[a-z]+)+\b/g) ?? [];

const canFollow = (recipe: Recipe, tools: readonly string[]): boolean =>
  toolsNamedBy(recipe).every((name) => tools.includes(name));

/** The prompts that can be followed with the tools on offer. */
export const listPrompts = (tools: readonly string[]): Prompt[] =>
  recipes
    .filter((recipe) => canFollow(recipe, tools))
    .filter(({ name }, at, offered) => offered[at - 1]?.name !== name)
    .map(({ steps, ...prompt }) => prompt);

export function getPrompt(
  tools: readonly string[],
  name: string,
  args: Record<string, string> = {},
): GetPromptResult {
  const named = recipes.filter((each) => each.name === name);
  const recipe = named.find((each) => canFollow(each, tools)) ?? named[0];
  if (!recipe)
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no prompt ${name}.`);
  const missing = recipe.arguments?.find((arg) => arg.required && !args[arg.name]);
  if (missing)
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `${name} needs ${missing.name}.`);
  const text = recipe.steps(args).join("\n");
  return {
    description: recipe.description,
    messages: [{ role: "user", content: { type: "text", text } }],
  };
}
