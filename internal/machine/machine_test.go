package machine_test

import (
	"reflect"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/machine"
)

func TestSizeFollowsFromTheName(t *testing.T) {
	for name, want := range map[machine.Type]machine.Size{
		"e2-medium":             {CPUs: 2, MemoryMiB: 4096},
		"n1-standard-4":         {CPUs: 4, MemoryMiB: 15360},
		"n2-highmem-8":          {CPUs: 8, MemoryMiB: 65536},
		"c3-standard-8-lssd":    {CPUs: 8, MemoryMiB: 32768},
		"custom-6-20480":        {CPUs: 6, MemoryMiB: 20480},
		"n2-custom-2-32768-ext": {CPUs: 2, MemoryMiB: 32768},
		"e2-custom-small-3072":  {CPUs: 2, MemoryMiB: 3072},
		"g2-standard-24":        {CPUs: 24, MemoryMiB: 98304, GPU: machine.GPU{Type: "nvidia-l4", Count: 2}},
		"a2-highgpu-4g":         {CPUs: 48, MemoryMiB: 348160, GPU: machine.GPU{Type: "nvidia-tesla-a100", Count: 4}},
		"z9-standard-16":        {CPUs: 16},
		"ct5lp-hightpu-4t":      {},
		"n2-standard":           {},
		"":                      {},
	} {
		if got := name.Size(); got != want {
			t.Errorf("%q: got %+v, want %+v", name, got, want)
		}
	}
}

func TestAnUnknownFamilyRefusesNothing(t *testing.T) {
	f := machine.Type("z9-standard-4").Family()
	if f.Known() || f.RefusesGPU("nvidia-l4") || f.RefusesLocalSSD() || f.RefusesBootDisk("pd-ssd") || f.RefusesPlatform("AMD Milan") {
		t.Errorf("%s is said to refuse something", f)
	}
}

func TestCorrected(t *testing.T) {
	for written, want := range map[machine.Type]machine.Type{
		"e2-standart-4": "e2-standard-4", "N2_Standard_2": "n2-standard-2", "ct5lp-hightpu-4t": "ct5lp-hightpu-4t",
	} {
		if got, differs := written.Corrected(); got != want || differs != (written != want) {
			t.Errorf("%q: got %q, %v", written, got, differs)
		}
	}
}

func TestNodeOfFillsInDefaults(t *testing.T) {
	want := machine.Node{Type: "e2-medium", BootDisk: machine.Disk{Type: "pd-balanced", SizeGB: 100}}
	if got := machine.NodeOf(nil); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := machine.NodeOf(&container.NodeConfig{MachineType: "n4-standard-2"}).BootDisk.Type; got != "hyperdisk-balanced" {
		t.Errorf("an N4 boots from %s", got)
	}
	if got := machine.NodeOf(&container.NodeConfig{MachineType: "g2-standard-4"}).AllGPUs(); len(got) != 1 || got[0].Type != "nvidia-l4" {
		t.Errorf("a G2 has %v", got)
	}
}
