export const analyzerOperations = [] as const;
