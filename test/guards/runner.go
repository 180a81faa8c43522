package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// switchSource is added to each package that has a guard. The number is in a
// file because tests give the slipway binary an environment of its own.
const switchSource = `package %s

import (
	"os"
	"strconv"
)

var switchedOffGuard = func() int {
	content, _ := os.ReadFile(%q)
	number, _ := strconv.Atoi(string(content))
	return number
}()
`

// runner builds and runs tests with the overlay.
type runner struct {
	scratch    string
	numberFile string
	environ    []string
	// binaries holds the test binary of each package that has been built.
	binaries map[string]string
	// passing holds the tests that are known to pass with every guard on.
	passing map[tests]bool
}

func newRunner(scratch string, sources map[string]*source) (*runner, error) {
	r := &runner{
		scratch: scratch, numberFile: filepath.Join(scratch, "switched-off"), binaries: map[string]string{}, passing: map[tests]bool{},
	}
	contents := map[string][]byte{}
	for path, s := range sources {
		contents[path] = s.instrumented()
		contents[filepath.Join(filepath.Dir(path), "switched_off_guard.go")] = fmt.Appendf(nil, switchSource, s.parsed.Name.Name, r.numberFile)
	}
	overlay, err := writeOverlay(scratch, contents)
	// Through GOFLAGS it also reaches the slipway binary that tests build.
	r.environ = append(os.Environ(), "GOFLAGS="+os.Getenv("GOFLAGS")+" -overlay="+overlay)
	return r, err
}

// writeOverlay saves contents, given by the path that each stands in for, and returns the file for go's -overlay flag.
func writeOverlay(dir string, contents map[string][]byte) (string, error) {
	replace := map[string]string{}
	for path, content := range contents {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		replace[absolute] = filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		if err := os.WriteFile(replace[absolute], content, 0o600); err != nil {
			return "", err
		}
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o600)
}

// firstFailure returns the name of a test that fails with the guard switched off, or "".
func (r *runner) firstFailure(ctx context.Context, s guardSwitch) (string, error) {
	for _, t := range s.tests {
		if err := r.checkPassing(ctx, t); err != nil {
			return "", err
		}
		output, passed, err := r.run(ctx, t, s.number)
		if err != nil {
			return "", err
		}
		if !passed {
			return failureIn(output), nil
		}
	}
	return "", nil
}

// checkPassing makes sure that a later failure is the guard's doing.
func (r *runner) checkPassing(ctx context.Context, t tests) error {
	if r.passing[t] {
		return nil
	}
	output, passed, err := r.run(ctx, t, 0)
	if err != nil {
		return err
	}
	if !passed || strings.Contains(output, "no tests to run") {
		return fmt.Errorf("the tests %q of %s do not pass with every guard on:\n%s", t.pattern, t.dir, output)
	}
	r.passing[t] = true
	return nil
}

func (r *runner) run(ctx context.Context, t tests, switchedOff int) (output string, passed bool, err error) {
	binary, err := r.build(ctx, t.dir)
	if err != nil {
		return "", false, err
	}
	if err := os.WriteFile(r.numberFile, []byte(strconv.Itoa(switchedOff)), 0o600); err != nil {
		return "", false, err
	}
	cmd := exec.CommandContext(ctx, binary, "-test.run", t.pattern, "-test.failfast", "-test.timeout", "5m")
	cmd.Dir, cmd.Env = t.dir, r.environ
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return "", false, err
	}
	return string(printed), cmd.ProcessState.Success(), nil
}

func (r *runner) build(ctx context.Context, dir string) (binary string, err error) {
	if r.binaries[dir] != "" {
		return r.binaries[dir], nil
	}
	binary = filepath.Join(r.scratch, strconv.Itoa(len(r.binaries))+".test")
	cmd := exec.CommandContext(ctx, "go", "test", "-c", "-vet=off", "-o", binary, "./"+dir)
	cmd.Env = r.environ
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the tests of %s: %w\n%s", dir, err, output)
	}
	if _, err := os.Stat(binary); err != nil {
		return "", fmt.Errorf("%s has no tests", dir)
	}
	r.binaries[dir] = binary
	return binary, nil
}

// failureIn names the first test that failed.
func failureIn(output string) string {
	if match := regexp.MustCompile(`--- FAIL: (\S+)`).FindStringSubmatch(output); match != nil {
		return match[1]
	}
	return "a crash"
}
