#include "acceptance/signoff/report/labels.hpp"

#include <map>

namespace shakedown::signoff {

std::string explain_label(const std::string& label) {
  static const std::map<std::string, std::string> meanings = {
      {"by-wall-clock", "the device's own timer was implausible, so the node's clock was used"},
      {"cache-sized", "the data was small enough for a cache, so this is not the speed of memory"},
      {"cache-unused", "the cache setting of this case has no effect on the figure"},
      {"clock-bound",
       "each sample was so short that the clock's cost or step is a large part of it"},
      {"cut-short", "time ran out, so the figure rests on fewer samples than usual"},
      {"few-clients",
       "some nodes left their I/O to others, so their way to the storage was hardly tested"},
      {"hint-ignored", "a setting for the file system was asked for and not applied"},
      {"host-memory", "the device shares the node's memory, so this is not the speed of a link"},
      {"idle-nodes", "some nodes had nothing to write, so their way to the storage went untested"},
      {"idle-ranks",
       "some processes had no partner, had nothing to write, or did not send over the network with "
       "the rest of their node"},
      {"in-memory", "a node of the run holds the folder in memory, so this is no disk's speed"},
      {"max-iterations", "the number of calls in a sample was changed, which moves small cases"},
      {"max-mb", "the amount of data in a sample was changed, which moves small cases"},
      {"maybe-cached", "the data may have been read from a cache, and not from the disks"},
      {"narrow-link", "the card's PCIe link runs on fewer lanes than it has"},
      {"no-huge-pages", "large memory pages were asked for and not all granted"},
      {"no-locks", "the file system has no locks, so MPI was told to write without them"},
      {"not-mounted", "a node of the run lacks the folder's file system, and measured another"},
      {"one-rail", "each node had one process, so any further network cards went untested"},
      {"one-nic", "several processes of a node were given the same network card"},
      {"oversubscribed",
       "there were more processes or threads than cores, which slows them, or lets each time only "
       "its own turn"},
      {"same-device", "both ends used one GPU, so this is not the speed of a link"},
      {"sampled", "only a sample of the possible pairs of nodes was measured"},
      {"shared-device", "several tasks used one device at once, which slows each"},
      {"single-stripe", "the file lay on one of Lustre's servers, so this is the speed of one"},
      {"small-slabs", "each process wrote in pieces under 1 MiB, which file systems do slowly"},
      {"timers-disagree", "the device's timer and the node's clock give different times"},
      {"took-turns",
       "the tree is uneven, so nodes took turns and some uplinks had less than their load"},
      {"unbound",
       "processes or threads were free to move between cores, which makes the figure vary"}};
  const auto found = meanings.find(label.substr(0, label.find('=')));
  return label + ": " +
         (found != meanings.end() ? found->second : "not known to this version of signoff");
}

}  // namespace shakedown::signoff
