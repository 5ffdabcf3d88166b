#!/usr/bin/env node
import { guardOutput, isOutputFailure } from "./output.js";
import { program } from "./program.js";

guardOutput();
try {
  await program.parseAsync();
} catch (thrown) {
  if (isOutputFailure(thrown)) process.exit();
  const { reportFailure } = await import("./failure.js");
  reportFailure(thrown);
  process.exit(1);
}
