export const auditOperations = [] as const;
