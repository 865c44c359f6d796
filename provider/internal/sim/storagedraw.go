package sim

// This file draws what a quarter of the histories have on top: new disks, a second volume, resizes in place and pulls beforehand.

func (d *drawer) withStorage(p Program) Program {
	if d.storage != nil {
		p.Gibibytes, p.Logs, p.InPlace, p.PrePull = 2, d.storage.oneIn(4), d.storage.oneIn(2), d.storage.oneIn(3)
	}
	return p
}

// editStorage takes an edit and the program before it. It also returns the nodes whose claims the operator names.
func (d *drawer) editStorage(before, p Program) (edited Program, replace []string) {
	if d.storage == nil {
		return p, nil
	}
	dice := *d.storage
	if dice.oneIn(2) {
		p = before
	}
	switch nodes := p.Nodes(); dice.IntN(8) {
	case 0:
		return p, []string{pick(dice, nodes...), pick(dice, nodes...)}
	case 1:
		p.Gibibytes = max(1, p.Gibibytes-1)
		return p, nodes
	case 2:
		p.Class = map[string]string{standardClass: localClass, localClass: standardClass}[p.Class]
		return p, nodes
	case 3, 4:
		p.Logs = !p.Logs
	case 5, 6:
		p.CPUs = 1 + (p.CPUs+dice.IntN(2))%infeasibleCPUs
	}
	return p, nil
}

func (d *drawer) withStorageFaults(update Update, moments int) Update {
	if d.storage != nil && d.storage.oneIn(8) {
		update.Faults = append(update.Faults, Fault{Kind: RetainDenied, At: d.storage.IntN(moments), For: d.storage.upTo(retryUnschedulable)})
	}
	return update
}
