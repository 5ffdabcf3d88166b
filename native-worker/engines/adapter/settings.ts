/** The keys that this part adds to the configuration of a bench. */
export const adapterSettings = {};
