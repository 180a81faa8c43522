package handover

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/tf/state"
	"slipway/internal/track/event"
)

// Export is what export is about to do.
type Export struct {
	Owner   owner.Owner
	Imports []Import
	// Files are those that are to be written or changed.
	Files []File
	// Clusters are those whose labels are to be released.
	Clusters []*Cluster
	// Notes say what Terraform's first plan will have besides the imports.
	Notes []string

	loaded    *load.Loaded
	overrides overrides
	// importedByUser holds the addresses that the user's own import blocks name.
	importedByUser map[string]bool
}

// PlanExport works out the hand-over of a stack to Terraform. receipt is the
// folder's. It writes nothing.
func PlanExport(loaded *load.Loaded, world plan.World, receipt Receipt) (*Export, error) {
	if receipt.Stack != "" && !receipt.isOf(loaded.Owner) {
		return nil, fmt.Errorf("%s is from the export of stack %q, and one folder can import only one stack at a time: "+
			"add %s to finish that export, or remove the file once Terraform has applied it",
			receipt.Path(), receipt.Stack, text.Command("--stack", receipt.Stack))
	}
	clusters, err := existingClusters(loaded.Stack, world)
	if err != nil {
		return nil, err
	}
	if len(clusters) == 0 {
		return nil, errors.New("there is nothing to export: " + whereLookedFor(loaded))
	}
	e := &Export{Owner: loaded.Owner, loaded: loaded, overrides: overrides{}, importedByUser: map[string]bool{}}
	for _, extra := range loaded.Extras {
		if extra.Kind == "import" && extra.Range.Filename != receipt.Path() {
			e.importedByUser[extra.Address] = true
		}
	}
	for _, c := range clusters {
		c.keepMatchedPools()
	}
	if err := errors.Join(e.checkOwners(clusters, receipt), e.checkDifferences(differences(loaded.Stack, world, clusters))); err != nil {
		return nil, err
	}
	unimportable := e.importRandoms()
	receipt.Clusters = nil
	for _, c := range clusters {
		e.importCluster(c, unimportable)
		if !c.Want.DeclaredElsewhere {
			receipt.Clusters = append(receipt.Clusters, c.Want.ID.Path())
		}
	}
	if err := e.makeFiles(receipt, unimportable); err != nil {
		return nil, err
	}
	return e, nil
}

// checkOwners picks the clusters to release. One without labels is accepted
// only if an earlier export of the stack got as far as releasing it.
func (e *Export) checkOwners(clusters []*Cluster, receipt Receipt) error {
	var errs []error
	released := map[string]bool{}
	for _, path := range receipt.Clusters {
		released[path] = true
	}
	for _, c := range clusters {
		alreadyReleased := c.Record.Stack == "" && released[c.Want.ID.Path()]
		relation := c.Record.RelationTo(e.Owner, c.Want.Addresses()...)
		switch {
		case c.Want.DeclaredElsewhere || alreadyReleased:
		case relation != owner.Ours:
			errs = append(errs, fmt.Errorf("cluster %s is not this folder's to export: %s", c.Want.ID.Cluster, c.Record.Explain(relation, e.Owner)))
		case len(c.Record.Bridges()) > 0:
			// Releasing the labels would lose the only record of the bridge.
			errs = append(errs, fmt.Errorf("pool %s is being rolled: finish that with the apply that began it, and export again",
				c.Want.ID.WithPool(c.Record.Bridges()[0].Pool).Name()))
		default:
			e.Clusters = append(e.Clusters, c)
		}
	}
	return errors.Join(errs...)
}

// checkDifferences refuses files that Terraform could reach only by replacing
// something, and notes what else is not yet as they say.
func (e *Export) checkDifferences(p *plan.Plan) error {
	var errs []error
	for _, c := range p.Clusters {
		errs = append(errs, e.checkDifference(c.Decision))
		for _, pool := range c.Pools {
			if pool.Want != nil && c.Action != plan.Create {
				errs = append(errs, e.checkDifference(pool.Decision))
				e.checkVersion(pool)
			}
		}
	}
	for _, id := range p.Undeclared {
		e.note("%s is not declared, so it is not handed over.", id.Name())
	}
	return errors.Join(errs...)
}

func (e *Export) checkDifference(decision plan.Decision) error {
	var arguments, forcing []string
	for _, change := range decision.Changes {
		arguments = append(arguments, change.Argument)
		if change.Replaces {
			forcing = append(forcing, change.Argument)
		}
	}
	switch {
	case len(forcing) > 0:
		return fmt.Errorf("%s differs from the files in %s, so Terraform would replace it: undo the edit, or apply it first",
			decision.Address, strings.Join(forcing, ", "))
	case decision.Action == plan.Create:
		e.note("%s does not exist, so Terraform will create it.", decision.Address)
	case len(arguments) > 0:
		e.note("%s differs from the files in %s.", decision.Address, strings.Join(arguments, ", "))
	}
	return nil
}

// checkVersion notes a pool that GKE has upgraded past its declared version, or
// that declares only part of one. Only to Terraform is that a difference.
func (e *Export) checkVersion(pool *plan.Pool) {
	declared := pool.Want.API.Version
	if pool.Have == nil || pool.Have.Version == "" {
		return
	}
	isNumber := strings.Contains(declared, ".")
	if isNumber && pool.Have.Version != declared {
		e.note("%s runs %s and declares %s, so Terraform will recreate its nodes. Declare the version that it runs, or none.",
			pool.Address, pool.Have.Version, declared)
	}
}

func (e *Export) note(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

func (e *Export) addImport(address, id string) {
	if !e.importedByUser[address] {
		e.Imports = append(e.Imports, Import{Address: address, ID: id})
	}
}

// importRandoms imports the random values that can be, and returns the
// addresses of the others.
func (e *Export) importRandoms() (unimportable map[string]bool) {
	unimportable = map[string]bool{}
	var keepers []string
	for _, r := range e.loaded.Randoms {
		id, lost := r.Import(r.Value)
		if id == "" {
			unimportable[r.Address] = true
			continue
		}
		e.addImport(r.Address, id)
		ignores := madeOf(r.Body, unimportable)
		for _, name := range lost {
			ignores = append(ignores, path{name})
		}
		e.overrides.add(r.Instance, ignores)
		if slices.Contains(lost, "keepers") {
			keepers = append(keepers, r.Address)
		}
	}
	if len(keepers) > 0 {
		e.note("An import cannot restore keepers, so Terraform will ignore them. To draw a new value, use %s.",
			text.Command("terraform", "apply", "-replace="+keepers[0]))
	}
	return unimportable
}

// importCluster imports a cluster and its separate pools. What is made of a
// value that Terraform may draw anew is ignored, so that it stays as it is.
func (e *Export) importCluster(c *Cluster, unimportable map[string]bool) {
	if !c.Want.DeclaredElsewhere {
		e.addImport(c.Want.Address, c.Want.ID.Path())
		e.overrides.add(c.Want.Instance, append(clusterIgnores(c), madeOf(c.Want.Body, unimportable)...))
	}
	for _, pool := range c.Want.Pools {
		if have := c.Pools[pool]; have != nil && pool.Kind == spec.Separate {
			e.addImport(pool.Address, c.Want.ID.WithPool(have.Name).Path())
			e.overrides.add(pool.Instance, append(separateIgnores(c.Want, pool, have), madeOf(pool.Body, unimportable)...))
		}
	}
}

// makeFiles puts the overrides before the imports, so that at no moment does
// the folder plan a replacement.
func (e *Export) makeFiles(receipt Receipt, unimportable map[string]bool) error {
	overrides, err := e.overrides.files()
	if err != nil {
		return err
	}
	receipt.Stack, receipt.Randoms = e.Owner.Stack, map[string]string{}
	var seeds []load.Random
	for _, r := range e.loaded.Randoms {
		if r.Keep {
			receipt.Randoms[r.Key(r.Address)] = r.Value
		}
		if unimportable[r.Address] {
			seeds = append(seeds, r)
		}
	}
	imports, err := receipt.importsFile(e.Imports)
	if err != nil {
		return err
	}
	e.Files = slices.Concat(overrides, []File{imports})
	if len(seeds) > 0 {
		err = e.seed(seeds)
	}
	e.Files = slices.DeleteFunc(e.Files, func(f File) bool { return !f.changes() })
	return err
}

// seed starts Terraform's state with the values that it cannot import. A state
// that exists is never touched.
func (e *Export) seed(randoms []load.Random) error {
	path := e.loaded.LocalState
	current, err := state.ReadFile(path)
	if path != "" && errors.Is(err, os.ErrNotExist) {
		content, err := seedState(randoms)
		const purpose = "a first state, with the random values that cannot be imported"
		e.Files = append(e.Files, File{Path: path, Content: content, private: true, Purpose: purpose})
		return err
	}
	index := state.NewIndex(current)
	for _, r := range randoms {
		if _, held := index.Find(r.Instance); !held {
			e.note("%s cannot be imported, so Terraform will draw it anew. The overrides keep what is made of it as it is.", r.Address)
		}
	}
	return nil
}

// Run writes the files, and only then releases the labels, so that the clusters
// are always on record in one or the other. It can be repeated after any failure.
func (e *Export) Run(ctx context.Context, connector *gcp.Connector, emit event.Sink) error {
	for _, file := range e.Files {
		if err := os.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
			return err
		}
		if err := file.write(); err != nil {
			return err
		}
	}
	release := func(_ *Cluster, fresh *container.Cluster) (map[string]string, error) {
		return owner.Release(fresh.ResourceLabels), nil
	}
	return relabelling{connector: connector, emit: emit, outcome: "released", labels: release}.run(ctx, e.Clusters)
}
