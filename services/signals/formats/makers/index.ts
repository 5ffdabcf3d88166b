import type { Format } from "../format.js";
import { keysightBin } from "./keysight-bin.js";
import { lecroyTrc } from "./lecroy-trc.js";
import { rigolWfm } from "./rigol-wfm.js";
import { siglentBin } from "./siglent-bin.js";
import { tektronixIsf } from "./tektronix-isf.js";
import { tektronixWfm } from "./tektronix-wfm.js";

/** The binary files that oscilloscopes save. Siglent's has no mark of its own, so it comes last. */
export const makersFormats: Format[] = [
  tektronixIsf,
  tektronixWfm,
  keysightBin,
  rigolWfm,
  lecroyTrc,
  siglentBin,
];
