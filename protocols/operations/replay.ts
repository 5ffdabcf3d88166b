export const replayOperations = [] as const;
