/** Holds records, history and caches, inside the working directory. */
export const stateDirectory = ".seatrial";
