package drain

import (
	"cmp"
	"fmt"
	"slices"

	"slipway/internal/kube/workload"
)

// eviction is a request to let one pod go.
type eviction struct {
	pod *workload.Pod
	// budget is the one that the eviction spends, or nil.
	budget *workload.Budget
}

// chooser decides which pods may be evicted now, and why the others must wait.
// It serves for one survey, and makes no request.
type chooser struct {
	memory  *memory
	holds   *holds
	room    *room
	budgets *workload.BudgetIndex
	// slots is how many more evictions may be sent.
	slots int
	// othersMoving is true while any pod has been evicted and its replacement is not ready.
	othersMoving bool

	evictions []eviction
	// spent holds the budgets of those evictions.
	spent map[*workload.Budget]bool
	// blockers has at most one entry for each workload.
	blockers []Blocker
}

// choose goes through the workloads, those that can spare a ready pod first.
func (c *chooser) choose(groups []*group) {
	canSpare := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return g.serving <= 1 })
	others := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return g.serving > 1 })
	for _, g := range slices.Concat(canSpare, others) {
		c.chooseIn(g)
	}
	slices.SortFunc(c.blockers, func(a, b Blocker) int { return cmp.Compare(a.Workload.String(), b.Workload.String()) })
}

// chooseIn goes through the pods of one workload.
func (c *chooser) chooseIn(g *group) {
	var obstacles []Blocker
	note := func(pod *workload.Pod, obstacle Blocker) {
		if obstacle.Kind != "" {
			obstacle.Workload, obstacle.Pod = g.Workload, pod.Name
			obstacles = append(obstacles, obstacle)
		}
	}
	for _, pod := range g.staying {
		if pod.Serving() && c.holds.isInDoubt(pod) {
			g.serving--
		}
	}
	for _, pod := range slices.Clone(g.staying) {
		note(pod, c.consider(g, pod))
	}
	for _, pod := range slices.Concat(g.staying, g.leaving) {
		if !pod.Terminating {
			note(pod, c.holds.refused[pod.UID].Blocker)
		}
	}
	if blocker, blocked := mainBlocker(g, obstacles); blocked {
		c.blockers = append(c.blockers, blocker)
	}
}

// consider chooses a pod for eviction, or returns what stands in its way. A pod
// that only waits for its turn gives an empty Blocker too.
func (c *chooser) consider(g *group, pod *workload.Pod) Blocker {
	var budgets []*workload.Budget
	if pod.HeldByBudgets() {
		budgets = c.budgets.Selecting(pod)
	}
	if obstacle := c.obstacle(g, pod, budgets); obstacle.Kind != "" {
		return obstacle
	}
	chosen := eviction{pod: pod}
	if len(budgets) == 1 && budgets[0].Guards(pod) {
		chosen.budget = budgets[0]
	}
	// Evictions under one budget go one after another. Sent together they
	// would collide in the API server, which then sleeps before it tries again.
	budgetIsBusy := c.spent[chosen.budget] || c.holds.budgetRests(chosen.budget)
	if c.slots == 0 || budgetIsBusy || c.holds.podRests(pod) {
		return Blocker{}
	}
	switch c.room.reserve(pod) {
	case nowhere:
		return Blocker{Kind: NoNode}
	case nowhereForRoom:
		return Blocker{Kind: NoRoom}
	case onNewNode:
		// The new node may never come. So a workload's only ready pod is not staked
		// on it while another pod is on its way, which will show whether it does.
		if pod.Serving() && g.serving == 1 && c.othersMoving {
			return Blocker{}
		}
	case onOpenNode:
	}
	c.othersMoving = true
	c.evictions = append(c.evictions, chosen)
	c.slots--
	if chosen.budget != nil {
		c.spent[chosen.budget] = true
	}
	g.letGo(pod)
	return Blocker{}
}

// letGo counts a staying pod as leaving.
func (g *group) letGo(pod *workload.Pod) {
	g.staying = slices.DeleteFunc(g.staying, func(other *workload.Pod) bool { return other == pod })
	g.leaving = append(g.leaving, pod)
	if pod.Serving() {
		g.serving--
	}
}

// obstacle returns the first rule that keeps a pod where it is, or an empty Blocker.
func (c *chooser) obstacle(g *group, pod *workload.Pod, budgets []*workload.Budget) Blocker {
	switch {
	case pod.Bare():
		return Blocker{Kind: BarePod}
	case len(budgets) > 1:
		return Blocker{Kind: SeveralBudgets, Budgets: namesOf(budgets)}
	case c.memory.keepsReturning(g.Workload):
		return Blocker{Kind: IgnoresCordon}
	case len(budgets) == 1 && budgets[0].Guards(pod) && budgets[0].Allowed <= 0:
		return exhausted(budgets[0])
	case len(budgets) == 0 && pod.Serving() && g.serving <= g.keptReady():
		return Blocker{Kind: LastReplicas}
	}
	return Blocker{}
}

// keptReady is how many ready pods a workload with no budget keeps: a majority,
// or one out of two. One with a single replica cannot keep any.
func (g *group) keptReady() int {
	if g.replicas <= 1 {
		return 0
	}
	majority := g.goal/2 + 1
	return max(1, min(majority, g.goal-1))
}

// exhausted returns the blocker for a budget that allows no eviction now.
func exhausted(budget *workload.Budget) Blocker {
	if budget.NeverAllows() {
		return Blocker{Kind: BudgetAllowsNothing, Budgets: []string{budget.Name}, Detail: budget.Failure}
	}
	detail := fmt.Sprintf("%d of %d are ready, and it needs %d", budget.Healthy, budget.Expected, budget.Desired)
	return Blocker{Kind: BudgetSpent, Budgets: []string{budget.Name}, Detail: detail}
}

func namesOf(budgets []*workload.Budget) (names []string) {
	for _, budget := range budgets {
		names = append(names, budget.Name)
	}
	slices.Sort(names)
	return names
}

// mainBlocker returns what best explains why a workload is not done: an
// obstacle that will last, or else the pod that everything is waiting for.
func mainBlocker(g *group, obstacles []Blocker) (blocker Blocker, blocked bool) {
	if i := slices.IndexFunc(obstacles, func(b Blocker) bool { return !b.Kind.mayPass() }); i >= 0 {
		return obstacles[i], true
	}
	isShort := g.serving < g.goal
	switch {
	case isShort && len(g.starting) > 0:
		pod := g.starting[0]
		return Blocker{Kind: NotReady, Workload: g.Workload, Pod: pod.Name, Detail: cmp.Or(pod.Unschedulable, pod.Waiting)}, true
	case len(g.leaving) > 0:
		first := slices.MinFunc(g.leaving, func(a, b *workload.Pod) int { return cmp.Compare(a.Name, b.Name) })
		return Blocker{Kind: Stopping, Workload: g.Workload, Pod: first.Name}, true
	case isShort:
		return Blocker{Kind: NotReady, Workload: g.Workload}, true
	case len(obstacles) > 0:
		return obstacles[0], true
	}
	return Blocker{}, false
}
