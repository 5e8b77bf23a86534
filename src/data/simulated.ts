/** On every simulated Node, with the value "true". No container runs on such a node. */
export const simulatedLabel = "seatrial/simulated";
