// Keeps others from using up the process's descriptors, which its own files need too. The kernel
// gives out the lowest free number, so a descriptor's number tells how many are taken.
#pragma once

namespace hotframe {

// To the hard limit. Every agent takes a descriptor, and the usual soft limit is 1,024.
void raiseDescriptorLimit();

// Agents get numbers below the first, which leaves room for HTTP clients. Those get numbers below
// the second, which leaves room for the store.
int agentDescriptorLimit();
int clientDescriptorLimit();

// Whether the next descriptor may go to an agent. `any` is one that is open.
bool hasDescriptorForAgent(int any);

}  // namespace hotframe
