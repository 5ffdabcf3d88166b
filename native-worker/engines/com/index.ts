import type { PartFactory } from "../../part.js";

export const comPart: PartFactory = () => ({});
