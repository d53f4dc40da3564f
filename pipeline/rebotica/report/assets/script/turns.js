// Actions run in the order in which they were asked for. While a save is under way, later keys and clicks wait for it,
// so a click never changes the mention that an earlier key acts on.

let queue = Promise.resolve();
let waiting = 0;
let interruptions = 0;

// When nothing waits, the action runs at once.
export function inTurn(action) {
  const interruptionsThen = interruptions;
  const run = () => interruptions === interruptionsThen && action();
  const result = waiting ? queue.then(run) : run();
  if (!(result instanceof Promise)) return;
  waiting += 1;
  queue = result.catch(reportError).finally(() => (waiting -= 1));
}

export const queued = (action) => () => inTurn(action);

// After a failed save, or once a dialog opens, the keys that still wait were meant for something else.
export function dropWaiting() {
  interruptions += 1;
}

addEventListener("popstate", dropWaiting);
