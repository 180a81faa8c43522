package fields

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"slipway/internal/spec"
)

// This file has the kinds of string that GKE stores in another spelling than
// the one it was given, and the tests for two spellings meaning the same.

func duration() option {
	return group{
		cleanedBy(func(s string) (string, error) {
			d, err := time.ParseDuration(s)
			if err != nil || d < 0 {
				return "", errors.New(`a duration such as "3600s"`)
			}
			return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + "s", nil
		}),
		equalIf(sameDuration),
	}
}

func sameDuration(want, have string) bool {
	w, wantErr := time.ParseDuration(want)
	h, haveErr := time.ParseDuration(have)
	return wantErr == nil && haveErr == nil && w == h
}

func timestamp() option {
	return group{
		cleanedBy(func(s string) (string, error) {
			if _, err := time.Parse(time.RFC3339, s); err != nil {
				return "", errors.New(`a time such as "2027-01-31T09:00:00Z"`)
			}
			return s, nil
		}),
		equalIf(func(want, have string) bool {
			w, _ := time.Parse(time.RFC3339, want)
			h, err := time.Parse(time.RFC3339, have)
			return err == nil && w.Equal(h)
		}),
	}
}

func timeOfDay() option {
	clean := func(s string) (string, error) {
		t, err := time.Parse("15:04", s)
		if err != nil {
			return "", errors.New(`a time of day in UTC, such as "03:00"`)
		}
		return t.Format("15:04"), nil
	}
	return group{cleanedBy(clean), equalIf(func(want, have string) bool {
		h, _ := clean(have)
		return want == h
	})}
}

func sameRecurrence(want, have string) bool {
	parts := func(rule string) []string {
		rule = strings.ToUpper(rule)
		if rule == "FREQ=DAILY" {
			rule = "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA,SU"
		}
		list := strings.Split(rule, ";")
		for i, part := range list {
			name, values, _ := strings.Cut(part, "=")
			list[i] = name + "=" + strings.Join(slices.Sorted(strings.SplitSeq(values, ",")), ",")
		}
		return list
	}
	return sameSet(parts(want), parts(have))
}

func imageType() option {
	return group{cleanedBy(upperCase), equalIf(strings.EqualFold)}
}

func upperCase(s string) (string, error) { return strings.ToUpper(s), nil }

// sameRange lets a size such as "/14" match the range that GKE chose for it.
func sameRange(want, have string) bool {
	return strings.HasPrefix(want, "/") && strings.HasSuffix(have, want)
}

// sameResource matches a name, a path and a URL of one Compute resource.
func sameResource(want, have string) bool {
	project := func(link string) string {
		_, rest, _ := strings.Cut(link, "projects/")
		name, _, _ := strings.Cut(rest, "/")
		return name
	}
	w, h := project(want), project(have)
	return lastStep(want) == lastStep(have) && (w == "" || h == "" || sameProject(w, h))
}

func lastStep(link string) string { return link[strings.LastIndex(link, "/")+1:] }

// sameProject takes a project's ID and a project's number to be the same project.
func sameProject(want, have string) bool {
	numeric := func(s string) bool { return strings.Trim(lastStep(s), "0123456789") == "" }
	return lastStep(want) == lastStep(have) || numeric(want) != numeric(have)
}

// versionReached reports whether have is want or later. A version is a floor,
// since GKE upgrades by itself and nothing may be downgraded.
func versionReached(want, have string) bool {
	return spec.Version(have).Compare(spec.Version(want)) >= 0
}

func sameSet(want, have []string) bool {
	set := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	return slices.Equal(want, have) || slices.Equal(set(want), set(have))
}

// without returns the elements of list that others lacks.
func without(list, others []string) []string {
	drop := make(map[string]bool, len(others))
	for _, s := range others {
		drop[s] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return drop[s] })
}
