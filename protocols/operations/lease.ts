export const leaseOperations = [] as const;
