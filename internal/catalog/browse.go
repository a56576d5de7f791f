package catalog

// Top is Tool without the cost of the whole tree: the result's Commands must
// not be read, and Beneath finds them.
func (c *Catalog) Top(name string) (*Command, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.root(name)
}

// Beneath returns, by the name that was wanted, some subcommands of a result of Top or of Beneath.
func (c *Catalog) Beneath(parent *Command, wanted func(name string) bool) (map[string]*Command, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := parent.subNames()
	for at := parent; at != nil; at = at.unread.base {
		for _, sub := range at.Commands {
			names = append(names, sub.Aliases...)
		}
	}
	found := map[string]*Command{}
	for _, name := range names {
		if found[name] == nil && wanted(name) {
			sub, err := c.sub(parent, name)
			if err != nil {
				return nil, err
			}
			if sub != nil {
				found[name] = sub
			}
		}
	}
	return found, nil
}
