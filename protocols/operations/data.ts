export const dataOperations = [] as const;
