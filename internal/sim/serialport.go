package sim

import (
	"fmt"
	"strings"
	"time"

	"google.golang.org/api/compute/v1"
)

// checkerDelay is how long the node registration checker waits before it reports.
const checkerDelay = 7 * time.Minute

func (c *Cloud) getSerialPort(call *call) (any, error) {
	// A VM is named as its group is, with a suffix of its own in place of "-grp".
	vm := call.vars["instance"]
	base := vm[:max(strings.LastIndexByte(vm, '-'), 0)]
	group, ok := call.project.groups[call.vars["zone"]+"/"+base+"-grp"]
	if !ok || !group.nodes().runningAt(call.now) {
		return nil, call.resourceNotFound()
	}
	lines := []string{"** Starting Node Registration Checker **", "** Sleeping for 7m to allow registration to complete **"}
	if call.now.Sub(group.nodes().Up) >= c.wall(checkerDelay) {
		lines = append(lines, checkerReport(group.nodes().Unregistered)...)
		lines = append(lines, "** Completed running Node Registration Checker **")
	}
	contents := "systemd[1]: Started kubelet.service.\r\n"
	for _, line := range lines {
		contents += "node-registration-checker.sh[1207]: " + line + "\r\n"
	}
	return &compute.SerialPortOutput{Kind: "compute#serialPortOutput", Contents: contents, Next: int64(len(contents))}, nil
}

// checkerReport returns what the registration checker says of a node.
func checkerReport(unregistered Unregistered) []string {
	if unregistered == "" {
		return []string{"** Node ready and registered. **"}
	}
	const rule = "------------------------------"
	reachable := unregistered != NoEgress
	lines := []string{"** Here is a summary of the checks performed: **", rule, "Service    DNS      Reachable", rule}
	for _, service := range []string{"LOGGING", "GCR", "GCS"} {
		lines = append(lines, fmt.Sprintf("%-10s true     %t", service, reachable))
	}
	return append(lines, fmt.Sprintf("Master     N/A      %t", reachable), rule)
}
