import { engineContract } from "../engines/contract.js";
import { jscriptPrograms } from "../engines/jscript.js";
import { startStack, type Stack } from "../rigs/stack.js";

let stack: Stack;
beforeAll(async () => void (stack = await startStack()));
afterAll(() => stack.stop());

engineContract("virtual", async () => {
  const client = await stack.connect();
  return {
    call: (operation, args) => client.callByName(operation, args),
    ...jscriptPrograms(stack.temp),
    capabilities: [
      "pause",
      "evaluate",
      "setVariable",
      "conditionalBreakpoints",
      "hitBreakpoints",
      "logpoints",
      "exceptionBreakpoints",
      "recordSteps",
      "timeTravel",
    ],
  };
});
