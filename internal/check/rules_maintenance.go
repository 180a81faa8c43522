package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
)

// This file holds the rules about maintenance windows and exclusions.

const (
	day = 24 * time.Hour
	// GKE wants neededHours for maintenance in any periodDays, in blocks of shortestBlock or more.
	neededHours   = 48
	periodDays    = 92
	shortestBlock = 4 * time.Hour
	// formerPeriodDays is the period that GKE used to apply.
	formerPeriodDays = 32
	// horizon is how far a recurrence is followed: enough for every month's length.
	horizon = 460 * day
	// mostFreezes is how many exclusions may forbid every upgrade, and mostExclusions how many there may be.
	mostFreezes    = 3
	mostExclusions = 20
)

// maintenanceWindow returns the cluster's window if it is sent to GKE, and otherwise an empty one.
func (c *cluster) maintenanceWindow() *container.MaintenanceWindow {
	policy := c.api.MaintenancePolicy
	if c.want.DeclaredElsewhere || !c.sends("maintenance_policy") || policy == nil || policy.Window == nil {
		return &container.MaintenanceWindow{}
	}
	return policy.Window
}

func checkDailyWindow(c *cluster) {
	const argument, layout = "maintenance_policy.daily_maintenance_window.start_time", "15:04"
	start := c.text(argument)
	if start == "" || !c.sends("maintenance_policy") {
		return
	}
	instead := "03:00"
	if parsed, err := time.Parse(layout, start); err == nil {
		instead = parsed.Format(layout)
		if instead == start || !c.underTerraform() {
			return // Only the provider insists on two digits for the hour.
		}
	}
	if stamp, err := time.Parse(time.RFC3339, start); err == nil {
		instead = stamp.UTC().Format(layout)
	}
	c.fail(cause.MaintenanceInvalid, argument,
		fmt.Sprintf("A daily window starts at a time of day, as HH:MM in UTC, and %q is not one.", start),
		"Write it so:"+c.setText(argument, instead))
}

func checkRecurringWindow(c *cluster) {
	const argument = "maintenance_policy.recurring_window"
	recurring := c.maintenanceWindow().RecurringWindow
	if recurring == nil || recurring.Window == nil {
		return
	}
	if !c.canCheckArguments(cause.MaintenanceInvalid, argument+".start_time", argument+".end_time", argument+".recurrence") {
		return
	}
	if problem, severity := recurrenceProblem(*recurring.Window, recurring.Recurrence); problem != "" {
		c.report(severity, cause.MaintenanceInvalid, argument, problem,
			"Give the times in RFC 3339, and leave 12 hours a week or more, such as six hours on each of these days:"+
				c.setText(argument+".recurrence", "FREQ=WEEKLY;BYDAY=SA,SU"))
	}
}

// interval is a stretch of time.
type interval struct{ start, end time.Time }

func (i interval) length() time.Duration { return i.end.Sub(i.start) }

// parseWindow reads a window, or says what is wrong with it.
func parseWindow(window container.TimeWindow) (parsed interval, problem string) {
	start, startErr := time.Parse(time.RFC3339, window.StartTime)
	end, endErr := time.Parse(time.RFC3339, window.EndTime)
	switch {
	case startErr != nil:
		problem = fmt.Sprintf("The start time %q is not an RFC 3339 timestamp.", window.StartTime)
	case endErr != nil:
		problem = fmt.Sprintf("The end time %q is not an RFC 3339 timestamp.", window.EndTime)
	case !end.After(start):
		problem = fmt.Sprintf("The window ends at %s, which is not after its start.", window.EndTime)
	}
	return interval{start, end}, problem
}

// recurrenceProblem says why GKE would refuse a recurring window, or returns "".
func recurrenceProblem(window container.TimeWindow, recurrence string) (string, Severity) {
	first, problem := parseWindow(window)
	if problem != "" {
		return problem, Error
	}
	option, err := rrule.StrToROption(strings.TrimSuffix(recurrence, ";"))
	if err != nil {
		return "", Warning // Google's parser may take what this one does not.
	}
	if option.Freq > rrule.DAILY {
		return "GKE takes no recurrence that is more frequent than daily.", Error
	}
	blocks, followed := maintenanceBlocks(*option, first)
	if !followed {
		return "", Warning
	}
	if hours := leastAvailability(blocks, periodDays*day).Hours(); hours < neededHours {
		return fmt.Sprintf("GKE needs %d hours for maintenance in every %d days, in blocks of 4 hours or more, "+
			"and this window leaves as few as %.4g.", neededHours, periodDays, hours), Error
	}
	if hours := leastAvailability(blocks, formerPeriodDays*day).Hours(); hours < neededHours {
		return fmt.Sprintf("This window leaves as few as %.4g hours for maintenance in %d days. GKE now documents %d hours in %d days, "+
			"which it meets, but has refused such windows.", hours, formerPeriodDays, neededHours, periodDays), Warning
	}
	return "", Warning
}

// maintenanceBlocks returns the stretches that a recurring window leaves for maintenance, up to the horizon.
// It reports false for a recurrence that ends or is unusual. Those are left to Google, since the
// search for a day that never comes, such as 30 February, takes long.
func maintenanceBlocks(option rrule.ROption, first interval) (blocks []interval, followed bool) {
	unusual := slices.Concat(option.Bymonth, option.Byyearday, option.Byweekno,
		option.Byhour, option.Byminute, option.Bysecond, option.Byeaster)
	if option.Count > 0 || !option.Until.IsZero() || option.Freq == rrule.YEARLY || len(unusual) > 0 {
		return nil, false
	}
	option.Dtstart, option.Until = first.start.UTC(), first.start.Add(horizon)
	rule, err := rrule.NewRRule(option)
	if err != nil {
		return nil, false
	}
	for _, start := range rule.All() {
		if last := len(blocks) - 1; last >= 0 && !start.After(blocks[last].end) {
			blocks[last].end = start.Add(first.length())
			continue
		}
		blocks = append(blocks, interval{start, start.Add(first.length())})
	}
	return slices.DeleteFunc(blocks, func(block interval) bool { return block.length() < shortestBlock }), true
}

// leastAvailability returns the least time that blocks leave in any period. Such a period begins where a block ends.
func leastAvailability(blocks []interval, period time.Duration) time.Duration {
	if len(blocks) == 0 {
		return 0
	}
	least, lastFollowed := period, blocks[0].start.Add(horizon-7*day)
	for i, from := range blocks {
		until := from.end.Add(period)
		if until.After(lastFollowed) {
			break
		}
		var available time.Duration
		for _, block := range blocks[i+1:] {
			if !block.start.Before(until) {
				break
			}
			available += min(block.length(), until.Sub(block.start))
		}
		least = min(least, available)
	}
	return least
}

func checkExclusions(c *cluster) {
	const argument = "maintenance_policy.maintenance_exclusion"
	exclusions, freezes := c.maintenanceWindow().MaintenanceExclusions, 0
	for _, name := range slices.Sorted(maps.Keys(exclusions)) {
		exclusion := exclusions[name]
		if exclusion.StartTime == "" || exclusion.EndTime == "" {
			continue
		}
		if _, problem := parseWindow(exclusion); problem != "" {
			c.fail(cause.MaintenanceInvalid, argument, fmt.Sprintf("Exclusion %q: %s", name, problem),
				"Give both times in RFC 3339, such as 2030-12-20T00:00:00Z, with the end after the start.")
		}
		if options := exclusion.MaintenanceExclusionOptions; options == nil || options.Scope == "" || options.Scope == "NO_UPGRADES" {
			freezes++
		}
	}
	switch {
	case len(exclusions) > mostExclusions:
		c.fail(cause.MaintenanceInvalid, argument,
			fmt.Sprintf("GKE takes %d exclusions, and the cluster has %d.", mostExclusions, len(exclusions)), "Remove those that are over.")
	case freezes > mostFreezes:
		c.warn(cause.MaintenanceInvalid, argument,
			fmt.Sprintf("GKE takes %d exclusions that forbid every upgrade, and the cluster has %d.", mostFreezes, freezes),
			"Remove those that are over, or narrow some:"+c.setText(argument+".exclusion_options.scope", "NO_MINOR_UPGRADES"))
	}
}
