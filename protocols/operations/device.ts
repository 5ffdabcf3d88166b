export const deviceOperations = [] as const;
