package survey

import (
	"cmp"
	"os"
	"slices"

	"slipway/internal/load"
	"slipway/internal/owner"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/tool"
)

// subjectsIn returns the clusters and pools in a plan.
func (v *Surveyor) subjectsIn(line *cmdline.Line, plan *tool.Plan) Subjects {
	replaced := canonical(slices.Concat(line.Values("replace"), v.namedInSavedPlan(plan)))
	targeted := canonical(line.Values("target"))
	blocks := plan.Blocks()
	var found Subjects
	for _, change := range plan.Changes {
		// What the user imports or forgets is the user's business.
		usersOwn := change.Importing || change.Does(model.Forget)
		if !change.Managed || !spec.IsGKE(change.Type) || change.Deposed != "" || usersOwn {
			continue
		}
		before := repair.ReadStored(change.Type, change.Before())
		s := newSubject(change.Address, before.ID)
		s.Action, s.StateAddress = change.Action(), change.StateAddress()
		s.declare(change, blocks)
		s.Protection.LastApplied = before.Protection
		if s.Action == model.Delete && change.Reason == "" {
			// This is a destroy. Until the files are read, they are taken to be as last applied.
			s.Protection.InFile = before.Protection
		}
		leadsToDelete := line.Destroys() || s.Action == model.Delete
		s.Named = replaced[s.Address] || change.Reason == "replace_by_request" || (targeted[s.Address] && leadsToDelete)
		found = append(found, s)
	}
	return found
}

// declare sets what the files say of the subject, from a plan's change.
func (s *Subject) declare(change *planfile.Change, blocks map[string]planfile.Block) {
	s.Change, s.Declared = change, change.After()
	s.Provisioned = blocks[model.BlockAddress(s.Address)].Provisioned
	s.RemovesDefaultPool, _ = s.Declared.Get("remove_default_node_pool").Bool()
	s.Protection.InFile = repair.ProtectionIn(s.Declared)
}

func canonical(addresses []string) map[string]bool {
	set := map[string]bool{}
	for _, address := range addresses {
		set[model.ParseAddress(address).Canonical] = true
	}
	return set
}

// namedInSavedPlan returns the addresses that the journal says a saved plan was made to replace.
func (v *Surveyor) namedInSavedPlan(plan *tool.Plan) []string {
	if plan.Origin != tool.Saved {
		return nil
	}
	digest := Digest(plan.Path)
	var addresses []string
	for _, entry := range v.Journal.Entries(func(e journal.Entry) bool { return e.Stage == journal.Named && e.Plan == digest }) {
		addresses = append(addresses, entry.Address)
	}
	return addresses
}

// Digest identifies the plan file at path.
func Digest(path string) string {
	content, _ := os.ReadFile(path) // Terraform reports a plan that cannot be read.
	return journal.Key([]string{string(content)})
}

// holdsOperation reports whether the plan starts from a stored operation, which only a refresh resumes.
func holdsOperation(s *Subject) bool {
	operation, _ := s.Change.Before().Get("operation").Text()
	return operation != ""
}

// deletesProtected reports whether the plan deletes what the provider will refuse to delete.
func deletesProtected(s *Subject) bool {
	return s.Deletes() && s.Protection.LastApplied != owner.Unprotected
}

// startsRemovingDefaultPool reports whether the plan turns remove_default_node_pool on.
func (s *Subject) startsRemovingDefaultPool() bool {
	if s.Action != model.Update || !s.RemovesDefaultPool {
		return false
	}
	wasOn, _ := s.Change.Before().Get("remove_default_node_pool").Bool()
	return !wasOn
}

// describe loads what a plan wants, and tells each subject its part and how to reach it.
func (v *Surveyor) describe(plan *tool.Plan, found Subjects) *load.Loaded {
	// Terraform has accepted the files, so what slipway makes of them stops nothing.
	loaded, diags := load.FromPlan(plan.Plan, v.loadOptions())
	v.Hide(loaded.Secrets)
	if diags.HasErrors() && len(loaded.Clusters) == 0 {
		loaded.Unread = append(loaded.Unread, "the plan: "+diags[0].Summary)
	}
	attachDeclarations(loaded, found)
	byAddress := found.ByAddress()
	accesses := map[*model.Provider]*spec.Access{}
	for _, deleted := range loaded.Deleted {
		s := byAddress[deleted.Address]
		if s == nil || s.Access != nil {
			continue
		}
		if accesses[deleted.Provider] == nil {
			accesses[deleted.Provider] = load.AccessOf(deleted, v.Tool.Environ)
		}
		s.Access = accesses[deleted.Provider]
	}
	return loaded
}

func (v *Surveyor) loadOptions() load.Options {
	return load.Options{Dir: cmp.Or(v.Tool.Line.Dir, "."), Environ: v.Tool.Environ, Simulated: v.Cloud.Connector().Simulated}
}

func attachDeclarations(loaded *load.Loaded, found Subjects) {
	byAddress := found.ByAddress()
	for _, cluster := range loaded.Clusters {
		if s := byAddress[cluster.Address]; s != nil && !cluster.DeclaredElsewhere {
			s.attachCluster(cluster)
		}
		for _, pool := range cluster.Pools {
			if s := byAddress[pool.Address]; s != nil && pool.Kind == spec.Separate {
				s.attachPool(cluster, pool)
			}
		}
	}
	for _, s := range found {
		if s.Action == model.Create {
			s.ID = s.Wanted
		}
	}
}

func (s *Subject) attachCluster(cluster *spec.Cluster) {
	s.Cluster, s.Access, s.Wanted = cluster, cluster.Access, cluster.ID
	if cluster.PreventDestroy {
		s.Protection.InFile = owner.PreventDestroy
	}
	if slices.ContainsFunc(cluster.Pools, func(pool *spec.Pool) bool { return pool.PreventDestroy }) {
		s.PoolProtection.InFile = owner.PreventDestroy
	}
}

// generatedPrefix starts the name of a pool that has neither name nor name_prefix.
const generatedPrefix = "terraform-"

func (s *Subject) attachPool(cluster *spec.Cluster, pool *spec.Pool) {
	s.Cluster, s.Pool, s.Access = cluster, pool, cluster.Access
	s.Wanted = cmp.Or(pool.Elsewhere, cluster.ID).WithPool(pool.API.Name)
	if pool.Generated && s.Creates() {
		s.Wanted.Pool, s.Prefix = "", cmp.Or(pool.NamePrefix, generatedPrefix)
	}
	if pool.PreventDestroy {
		s.Protection.InFile = owner.PreventDestroy
	}
}

// addDeclared completes the subjects of a plan to destroy with what the files declare.
func (v *Surveyor) addDeclared(found *Survey) error {
	if found.Plan.Origin == tool.Probed {
		found.Subjects = withoutLostPools(found.Subjects, nil)
		return nil
	}
	probe, err := v.Tool.Probe(found.Line)
	if err != nil {
		return err
	}
	declared := v.subjectsIn(found.Line, probe)
	v.describe(probe, declared)
	going := found.Subjects.ByAddress()
	for _, d := range withoutLostPools(declared, found.Subjects) {
		s := going[d.Address]
		switch {
		case s != nil:
			s.Declared, s.Protection.InFile, s.PoolProtection = d.Declared, d.Protection.InFile, d.PoolProtection
		case d.Action == model.Create:
			found.Subjects = append(found.Subjects, d)
		}
	}
	return nil
}

// withoutLostPools leaves out the pools that the state lacks and whose
// cluster is a subject too. In a destroy they go, or stay, with that cluster.
func withoutLostPools(declared, others Subjects) Subjects {
	clusters := map[spec.ID]bool{}
	for _, s := range slices.Concat(declared, others) {
		clusters[s.ID] = clusters[s.ID] || !s.IsPool
	}
	return declared.Where(func(s *Subject) bool {
		return !s.IsPool || s.Action != model.Create || !clusters[s.ID.ClusterID()]
	})
}
