#include "stub/payload.h"

#include "stub/running_check.h"
#include "stub/unpacker.h"

namespace piggy::stub {
namespace {

void heartbeat(void* hook) { static_cast<Hook*>(hook)->call(abi::HookEvent::heartbeat); }

}  // namespace

Failure unpack_payload(const Parts& parts, Address image, Address workspace, Hook& hook) {
  const abi::Descriptor& zimage = descriptor_at(hook.stub);
  heartbeat(&hook);

  const bool checks = (zimage.options & abi::kCheckPayload) != 0;
  RunningCheck payload(parts.payload);
  decode::Job job = {pointer_to(parts.payload.start),
                     zimage.payload.size,
                     pointer_to(image),
                     zimage.image_size,
                     pointer_to(workspace),
                     heartbeat,
                     &hook};
  if (checks) job.tell_milestones_to(payload);
  const decode::Result result = unpack(job, zimage.filter);
  heartbeat(&hook);

  // The checksum is asked first: damage is the likely reason for a stream that does not unpack.
  if (checks) {
    if (payload.finish() != zimage.payload.checksum) return Failure::payload_checksum;
    if (zimage.initrd.size != 0 && RunningCheck(parts.initrd).finish() != zimage.initrd.checksum) {
      return Failure::initrd_checksum;
    }
    heartbeat(&hook);
  }
  const bool is_whole = result.status == decode::Status::ok && result.out_size == zimage.image_size;
  return is_whole ? Failure::none : Failure::bad_stream;
}

}  // namespace piggy::stub
