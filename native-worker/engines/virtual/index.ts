import type { PartFactory } from "../../part.js";

export const virtualPart: PartFactory = () => ({});
