import type { PartFactory } from "../part.js";

export const instrumentsPart: PartFactory = () => ({});
