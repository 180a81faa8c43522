package check

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/tf/model"
)

// This file is what is left out of a report: skipped causes, ignored findings
// and sensitive values.

// ParseSkip reads the values of --skip, each of which may be a comma-separated list.
func ParseSkip(values []string) ([]cause.ID, error) {
	var ids []cause.ID
	for _, value := range values {
		for _, name := range strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' }) {
			if _, ok := cause.Lookup(cause.ID(name)); !ok {
				if nearest := text.Nearest(name, causeNames()); nearest != "" {
					return nil, fmt.Errorf("there is no cause %q (did you mean %q?)", name, nearest)
				}
				return nil, fmt.Errorf("there is no cause %q", name)
			}
			ids = append(ids, cause.ID(name))
		}
	}
	return ids, nil
}

func causeNames() (names []string) {
	for _, entry := range cause.All() {
		names = append(names, string(entry.ID))
	}
	return names
}

const ignoreMark = "slipway:ignore"

type line struct {
	file   string
	number int
}

// ignores reads the comments of the form "slipway:ignore CAUSE[,CAUSE] reason".
// One speaks for the line that it ends, or else for the next line of code. A
// name that is no cause is reported, since it would silence nothing.
func ignores(files map[string]*hcl.File) (ignored map[line][]cause.ID, mistakes []Finding) {
	ignored = map[line][]cause.ID{}
	for name, file := range files {
		if file == nil || !bytes.Contains(file.Bytes, []byte(ignoreMark)) || strings.HasSuffix(name, ".json") {
			continue
		}
		tokens, _ := hclsyntax.LexConfig(file.Bytes, name, hcl.InitialPos) // Comments are found in broken files too.
		var waiting []cause.ID
		code := 0
		for _, token := range tokens {
			here := line{name, token.Range.Start.Line}
			if token.Type != hclsyntax.TokenComment {
				if token.Type != hclsyntax.TokenNewline {
					if code = here.number; len(waiting) > 0 {
						ignored[here], waiting = append(ignored[here], waiting...), nil
					}
				}
				continue
			}
			for _, id := range causesIn(string(token.Bytes)) {
				switch _, known := cause.Lookup(id); {
				case !known:
					mistakes = append(mistakes, Finding{
						Cause: cause.ConfigInvalid, Severity: Warning, File: name, Line: here.number,
						Message: text.Line(fmt.Sprintf("This comment ignores nothing: there is no cause %q.%s", id, text.DidYouMean(string(id), causeNames()))),
						Fix:     "Name the cause as the finding does:\n  # " + ignoreMark + " " + cmp.Or(text.Nearest(string(id), causeNames()), "CAUSE"),
					})
				case code == here.number:
					ignored[here] = append(ignored[here], id)
				default:
					waiting = append(waiting, id)
				}
			}
		}
	}
	return ignored, mistakes
}

// causesIn returns the names in an ignore comment, or none for another comment.
func causesIn(comment string) (ids []cause.ID) {
	rest, marked := strings.CutPrefix(strings.Trim(comment, "#/* \t\r\n"), ignoreMark)
	if !marked {
		return nil
	}
	words := append(strings.Fields(strings.ReplaceAll(strings.TrimLeft(rest, ":="), ", ", ",")), "")
	for name := range strings.SplitSeq(strings.TrimRight(words[0], ":,"), ",") {
		ids = append(ids, cause.ID(name))
	}
	return ids
}

// report returns what the pass found, as it is shown.
func (p *pass) report() Report {
	report := Report{Findings: []Finding{}, Unchecked: []Unchecked{}}
	ignored, mistakes := ignores(p.options.Files)
	report.Add(p.options, mistakes...)
	hide := strings.NewReplacer()
	if len(p.found) > 0 {
		hide = p.hider()
	}
	for _, f := range p.found {
		if slices.Contains(ignored[line{f.File, f.Line}], f.Cause) || slices.Contains(ignored[line{f.source.Range.Filename, f.source.Range.Start.Line}], f.Cause) {
			report.Ignored++
			continue
		}
		f.Message, f.Fix = hide.Replace(f.Message), hide.Replace(f.Fix)
		report.Add(p.options, f.Finding)
	}
	for unchecked := range p.unchecked {
		report.AddUnchecked(p.options, unchecked.Cause, hide.Replace(unchecked.Reason))
	}
	for _, unread := range p.stack.Unread {
		report.AddUnchecked(p.options, cause.ConfigInvalid, "not read: "+unread)
	}
	for _, c := range p.clusters {
		report.Clusters++
		if !c.active() {
			report.Unchanged++
		}
	}
	report.Sort()
	return report
}

// hider returns what replaces the sensitive values of the clusters and pools,
// and of the resources that findings may quote.
func (p *pass) hider() *strings.Replacer {
	secrets := map[string]bool{}
	for _, c := range p.stack.Clusters {
		collectSecrets(c.Body, secrets)
		if c.Provider != nil {
			collectSecrets(c.Provider.Body, secrets)
		}
		for _, pool := range c.Pools {
			collectSecrets(pool.Args, secrets)
		}
	}
	for _, instance := range p.stack.Others {
		collectSecrets(instance.Body, secrets)
	}
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, secret := range slices.SortedFunc(maps.Keys(secrets), longestFirst) {
		pairs = append(pairs, secret, "(sensitive value)")
	}
	return strings.NewReplacer(pairs...)
}

// shortestSecret keeps a value such as "1" from garbling every message.
const shortestSecret = 3

func collectSecrets(v *model.Value, secrets map[string]bool) {
	if v == nil {
		return
	}
	for _, part := range v.Args {
		collectSecrets(part, secrets)
	}
	for _, part := range v.Items {
		collectSecrets(part, secrets)
	}
	if !v.Sensitive || v.Args != nil || v.Items != nil {
		return
	}
	for _, part := range cty.DeepValues(v.Cty) {
		if part.IsKnown() && !part.IsNull() && part.Type() == cty.String && len(part.AsString()) >= shortestSecret {
			// Messages quote values, and name a resource by the end of its path.
			quoted := strconv.Quote(part.AsString())
			secrets[part.AsString()], secrets[quoted[1:len(quoted)-1]] = true, true
			if name := path.Base(part.AsString()); strings.Contains(part.AsString(), "projects/") && len(name) >= shortestSecret {
				secrets[name] = true
			}
		}
	}
}
