/** Where we keep what outlasts a run, inside the working directory. */
export const stateDirectory = ".seatrial";
