/** Ends the run with a line for each part that `needs` found missing. */
export default class MissingReporter {
  onInit({ logger }) {
    this.logger = logger;
  }

  onTestRunEnd(modules) {
    const missing = modules
      .flatMap(({ children }) => [...children.allTests('skipped')])
      .flatMap((test) => Object.entries(test.meta()).filter(([key]) => key.startsWith('Missing ')));
    for (const [part, fix] of new Map(missing.toSorted())) {
      const count = missing.filter(([name]) => name === part).length;
      this.logger.log(`${part} (${count} skipped): ${fix}.`);
    }
  }
}
