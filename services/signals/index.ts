export { analyse, spanOf } from "./analyses/index.js";
export { compare, type CompareOptions } from "./compare/index.js";
export { compareWithPicture } from "./compare/picture.js";
export { writeCsv } from "./export-csv.js";
export { formatSi } from "./format.js";
export { captureHead, type CaptureHeader, type Coding } from "./formats/capture.js";
export { bytesPerCode, codesIn, scaler } from "./formats/codes.js";
export { readWaveform } from "./formats/index.js";
export { checkValueCount, referToExport, Unreadable } from "./formats/problems.js";
export { forScript, type EvenWaveform } from "./resample.js";
export { select } from "./select.js";
export {
  bytesOf,
  countBefore,
  isLogic,
  timeAt,
  valueAt,
  type Channel,
  type Waveform,
} from "./waveform.js";
