package benchmarks

import "github.com/gyrogym/gyrogym/train"

// CheckUsed refuses a setting, among the given keys or in an agent's file, that has an effect on none of the runs.
// Stored runs go on with what they began with.
func (c Comparison) CheckUsed(given []string) error {
	if err := c.checkSize(); err != nil {
		return err
	}
	c = c.withStoredTables()
	usage := train.Usage{}
	for i, contestant := range c.Contestants {
		dir, config := c.run(i * c.Seeds)
		stored := train.Exists(dir) && train.Continues(dir, config) == nil
		for name, idle := range contestant.Config.Usage(given) {
			if earlier, seen := usage[name]; stored || seen && earlier == nil {
				idle = nil
			}
			usage[name] = idle
		}
	}
	return usage.Err()
}
