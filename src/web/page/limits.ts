/** How much a list shows at first, and adds each time that more is asked for. */
export const EVENTS_SHOWN = 100;
export const CARDS_SHOWN = 30;

/** The layout's time grows much faster than the graph, and more could not be read anyway. */
export const GRAPH_NODES = 60;
export const GRAPH_EDGES = 120;
