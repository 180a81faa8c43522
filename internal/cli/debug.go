package cli

import (
	"strconv"

	"slipway/internal/base/httplog"
)

// setDebug takes the value of --debug.
func (a *app) setDebug(value string) error {
	on, err := strconv.ParseBool(value)
	a.debug = nil
	if on {
		a.debug = httplog.New(a.Err)
	}
	return err
}
