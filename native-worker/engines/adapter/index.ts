import type { PartFactory } from "../../part.js";

export const adapterPart: PartFactory = () => ({});
