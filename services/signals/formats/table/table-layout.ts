import type { Notation } from "./cells.js";
import type { HeaderFields } from "./header-fields.js";
import type { Column } from "./labels.js";

export interface TableLayout {
  notation: Notation;
  firstLine: number;
  columns: Column[];
  /** Places in a row that hold words or metadata, not samples. */
  ignored: Set<number>;
  fields: HeaderFields;
  notes: string[];
  /** Tells a header that comes again among the samples, where its numbers would pass for one. */
  isHeader?: (cells: string[]) => boolean;
}
