// Many benches, a lost broker, a long history, and a long life.
import type { Benchmark } from "./harness.js";
import { longHistory } from "./scale/long-history.js";
import { longLife } from "./scale/long-life.js";
import { manyBenches } from "./scale/many-benches.js";
import { takeover } from "./scale/takeover.js";

const benchmark: Benchmark = async (report) => {
  for (const measure of [manyBenches, takeover, longHistory, longLife]) await measure(report);
};

export default benchmark;
